apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
  labels: {app.kubernetes.io/name: web, app.kubernetes.io/version: "1.10"}
  annotations: {example.com/scrape: "true", example.com/port: "9090"}
spec:
  replicas: 2
  revisionHistoryLimit: 3
  minReadySeconds: 5
  progressDeadlineSeconds: 300
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {checksum/config: abc}}
    spec:
      serviceAccountName: web
      terminationGracePeriodSeconds: 20
      imagePullSecrets: [{name: registry}]
      securityContext: {runAsNonRoot: true, fsGroup: 2000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: example.com/web:1.0
          imagePullPolicy: IfNotPresent
          args: [--port, "8080"]
          ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090}]
          env:
            - {name: LEVEL, value: "3"}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: WORD, valueFrom: {secretKeyRef: {name: web, key: word, optional: true}}}
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 1, memory: 128Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5, successThreshold: 2}
          livenessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 10, successThreshold: 1}
          securityContext: {runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /etc/web, readOnly: true}, {name: tmp, mountPath: /tmp}]
      volumes:
        - {name: config, configMap: {name: web, defaultMode: 420, items: [{key: a.conf, path: a.conf}]}}
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  strategy: {type: Recreate}
  selector: {matchExpressions: [{key: app, operator: In, values: [spread]}]}
  template:
    metadata: {labels: {app: spread}}
    spec:
      priorityClassName: high
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      topologySpreadConstraints:
        - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor,
           labelSelector: {matchLabels: {app: spread}}, matchLabelKeys: [pod-template-hash]}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]
              - matchFields: [{key: metadata.name, operator: In, values: [one]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, preference: {matchExpressions: [{key: disk, operator: NotIn, values: [slow]}]}}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, namespaces: [default], labelSelector: {matchLabels: {app: spread}}}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {topologyKey: zone, labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}
      containers: [{name: main, image: example.com/main:1.0}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 3
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      initContainers:
        - {name: prepare, image: example.com/db:1.0, command: [sh, -c, prepare]}
        - {name: proxy, image: example.com/proxy:1.0, restartPolicy: Always, startupProbe: {grpc: {port: 9000}}}
      containers:
        - name: db
          image: example.com/db:1.0
          envFrom: [{configMapRef: {name: db}, prefix: db-}, {secretRef: {name: db}}]
          env:
            - {name: MOST, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: MODE, valueFrom: {configMapKeyRef: {name: db, key: mode}}}
            - {name: APP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['app']"}}}
          lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
          volumeMounts: [{name: data, mountPath: /data, subPath: db}, {name: tls, mountPath: /tls}]
      volumes: [{name: tls, secret: {secretName: db, defaultMode: 256}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 10Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      hostPID: true
      restartPolicy: Always
      dnsPolicy: None
      dnsConfig: {nameservers: [10.0.0.10], searches: [example.com], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 192.0.2.1, hostnames: [a.example.com]}]
      os: {name: linux}
      securityContext:
        sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]
        supplementalGroups: [4]
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: agent
          image: example.com/agent:1.0
          terminationMessagePolicy: FallbackToLogsOnError
          ports: [{containerPort: 9100, hostPort: 9100}]
          resources: {requests: {example.com/gpu: 1}, limits: {example.com/gpu: 1, hugepages-2Mi: 4Mi, memory: 1Gi}}
          readinessProbe: {httpGet: {port: 9100, scheme: HTTPS, httpHeaders: [{name: Accept, value: text/plain}]}}
          securityContext:
            privileged: true
            procMount: Default
            seccompProfile: {type: Localhost, localhostProfile: agent.json}
            appArmorProfile: {type: Unconfined}
          volumeMounts: [{name: root, mountPath: /host, mountPropagation: Bidirectional}]
      volumes: [{name: root, hostPath: {path: /var/lib, type: Directory}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: copies
  finalizers: [example.com/keep]
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: 1-2, controller: true}]
spec:
  selector: {matchLabels: {app: copies}}
  template:
    metadata: {labels: {app: copies}}
    spec:
      hostname: one
      subdomain: copies
      runtimeClassName: sandbox
      readinessGates: [{conditionType: example.com/ready}]
      schedulingGates: [{name: example.com/wait}]
      resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
      containers:
        - name: main
          image: example.com/main:1.0
          resources: {claims: [{name: gpu}]}
          resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
          volumeDevices: [{name: disk, devicePath: /dev/disk}]
      volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  replicas: 1
  selector: {app: old}
  template:
    metadata: {labels: {app: old}}
    spec: {containers: [{name: main, image: example.com/main:1.0}]}
---
apiVersion: v1
kind: Pod
metadata: {generateName: once-}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 60
  containers:
    - {name: one, image: example.com/one:1.0, ports: [{containerPort: 53, hostPort: 5353, protocol: UDP}]}
    - {name: two, image: example.com/two:1.0, livenessProbe: {exec: {command: [check]}, timeoutSeconds: 2}}
  volumes:
    - name: all
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3600, audience: vault}
          - configMap: {name: roots, items: [{key: ca.crt, path: ca.crt}]}
          - secret: {name: extra}
    - name: about
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: cpu, resourceFieldRef: {containerName: one, resource: limits.cpu, divisor: 1m}}
    - name: scratch
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {use: scratch}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: volumes}
template:
  spec:
    containers: [{name: main, image: example.com/main:1.0}]
    volumes:
      - {name: a, nfs: {server: nfs.example.com, path: /exports}}
      - {name: b, csi: {driver: secrets.example.com, volumeAttributes: {class: vault}}}
      - {name: c, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
      - {name: d, gcePersistentDisk: {pdName: disk}}
      - {name: e, azureDisk: {diskName: disk, diskURI: "https://example.com/d.vhd", cachingMode: None}}
      - {name: f, azureFile: {secretName: azure, shareName: share}}
      - {name: g, cephfs: {monitors: [192.0.2.1]}}
      - {name: h, cinder: {volumeID: one}}
      - {name: i, iscsi: {targetPortal: 192.0.2.1, iqn: "iqn.2001-04.com.example:disk", lun: 0}}
      - {name: j, rbd: {monitors: [192.0.2.1], image: disk}}
      - {name: k, glusterfs: {endpoints: gluster, path: share}}
      - {name: l, flexVolume: {driver: example.com/flex}}
      - {name: m, portworxVolume: {volumeID: one}}
      - {name: o, vsphereVolume: {volumePath: disk}}
      - {name: p, gitRepo: {repository: "https://example.com/a.git"}}
      - {name: q, photonPersistentDisk: {pdID: one}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 4
  ttlSecondsAfterFinished: 100
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: OnFailure
      containers: [{name: migrate, image: example.com/migrate:1.0, command: [migrate, up]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededIndexes: 0-2, succeededCount: 1}]}
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {containerName: main, operator: In, values: [1, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: example.com/main:1.0}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "*/15 1-5 * JAN,feb 0"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  startingDeadlineSeconds: 100
  suspend: false
  jobTemplate:
    metadata: {labels: {app: nightly}}
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: main, image: example.com/main:1.0}]}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: db-1}
revision: 1
data: {spec: {}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 5,
       targetCPUUtilizationPercentage: 80}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
    - {type: Pods, pods: {metric: {name: packets}, target: {type: AverageValue, averageValue: 1k}}}
    - type: External
      external: {metric: {name: queue, selector: {matchLabels: {queue: mail}}}, target: {type: Value, value: 30}}
    - type: Object
      object: {metric: {name: hits}, describedObject: {kind: Service, name: web}, target: {type: Value, value: 1k}}
    - type: ContainerResource
      containerResource: {name: memory, container: web, target: {type: AverageValue, averageValue: 1Gi}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
