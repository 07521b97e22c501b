apiVersion: v1
kind: Namespace
metadata: {name: team-a, labels: {team: a}}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: default}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [web], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "example:reader"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/read: "true"}}]}
rules: [{apiGroups: [apps], resources: [deployments], verbs: [watch]}, {nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web}, {kind: Group, name: devs, apiGroup: rbac.authorization.k8s.io}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "example:reader"}
subjects: [{kind: ServiceAccount, name: web, namespace: default}, {kind: User, name: ann}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team}
spec: {hard: {requests.cpu: "10", limits.memory: 20Gi, services: 5, count/jobs.batch: 3}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: urgent}
spec:
  hard: {pods: 10}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: team}
spec:
  limits:
    - {type: Container, min: {cpu: 10m}, defaultRequest: {cpu: 100m}, default: {cpu: 500m}, max: {cpu: 2},
       maxLimitRequestRatio: {cpu: 10}}
    - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: one}
spec: {podCIDR: 10.9.0.0/24, unschedulable: true, taints: [{key: dedicated, value: web, effect: NoSchedule}]}
---
apiVersion: v1
kind: Event
metadata: {name: web.1}
involvedObject: {kind: Pod, name: web, namespace: default}
reason: Started
count: 1
firstTimestamp: "2026-01-01T00:00:00Z"
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: web.2}
eventTime: "2026-01-01T00:00:00.000000Z"
regarding: {kind: Pod, name: web, namespace: default}
reportingController: example.com/web
reportingInstance: one
action: Start
reason: Started
type: Normal
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 0, renewTime: "2026-01-01T00:00:00.000000Z"}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
globalDefault: false
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {memory: 64Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: ann}
spec:
  signerName: example.com/people
  expirationSeconds: 86400
  usages: [client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBQkh4Z0s3NVRScVFvTHdodjZFTQpxMzVVcFQyM2xmYlVzdTBoVkVuSU80QWxvQUF3QlFZREsyVndBMEVBZnlsOVZKWUh6Rkl4d1ZEamprZEZXNWhsCjI4UGJrYldTZ2xuMzBSVkxaZ3FXSkxucGwrMXU1cStPVHJOdDBYL1ZHYVJKSU1TaGtuRFcydHd2UmEwV0NBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: default, port: 443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: web}
webhooks:
  - name: check.web.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    timeoutSeconds: 5
    clientConfig: {caBundle: Cg==, service: {name: web, namespace: default, path: /check-v1, port: 443}}
    namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [webs], scope: "*"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: web}
webhooks:
  - name: fill.web.example.com
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    clientConfig: {url: "https://web.example.com/fill"}
    matchConditions: [{name: not-dry, expression: "!request.dryRun"}]
    rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [webs, webs/status]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  variables: [{name: most, expression: "5"}]
  validations: [{expression: object.spec.replicas <= 5, message: Too many, reason: Invalid}]
  auditAnnotations: [{key: count, valueExpression: string(object.spec.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {team: a}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: web}
spec:
  priorityLevelConfiguration: {name: web}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: web, namespace: default}}, {kind: Group, group: {name: devs}}]
      resourceRules: [{verbs: [list], apiGroups: [""], resources: [pods], namespaces: [default]}]
      nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: web}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2}}]
    constraints: [{requests: [gpu], matchAttribute: example.com/numa}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {use: gpu}}
  spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: big, deviceClassName: gpu.example.com}]}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: one}
spec:
  driver: gpu.example.com
  nodeName: one
  pool: {name: one, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0, attributes: {model: {string: big}}, capacity: {memory: {value: 8Gi}}}]
