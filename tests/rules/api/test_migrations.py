"""What a fix makes of the fields. That a server accepts the result is in test_against_apiserver.py."""

import pytest

from tests.harness import fixed, patch_of
from tests.rules.manifests import configured, found, load, manifest, text

PATH = "deploy/app.yaml"
TEMPLATE = "template: {metadata: {labels: {app: web}}}"
WEBHOOK = "name: a.example.com, sideEffects: None, admissionReviewVersions: [v1]"
HPA = "autoscaling/v2beta1 HorizontalPodAutoscaler"
HOOKS = "admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration"
LEVEL = "flowcontrol.apiserver.k8s.io/v1beta2 PriorityLevelConfiguration"
SLICE = "discovery.k8s.io/v1beta1 EndpointSlice"


def reviewed(api, fields):
    head = {PATH: text(manifest(*api.split(), **load(fields))), **configured(rules={"security": "off", "crd": "off"})}
    [finding] = found("api/", head)
    return head, finding


@pytest.mark.parametrize(
    ("api", "old", "new"),
    [
        (
            "cert-manager.io/v1alpha2 Certificate",
            "spec: {keyAlgorithm: ecdsa, keySize: 256, keyEncoding: pkcs8, privateKey: {rotationPolicy: Always},"
            " organization: [Shop], uriSANs: [u], emailSANs: [e]}",
            "spec: {privateKey: {rotationPolicy: Always, algorithm: ECDSA, size: 256, encoding: PKCS8},"
            " subject: {organizations: [Shop]}, uris: [u], emailAddresses: [e]}",
        ),
        (
            "cert-manager.io/v1alpha3 ClusterIssuer",
            "spec: {acme: {solvers: [{http01: {}}, {dns01: {clouddns: {project: p}}}]}}",
            "spec: {acme: {solvers: [{http01: {}}, {dns01: {cloudDNS: {project: p}}}]}}",
        ),
        ("cert-manager.io/v1alpha2 CertificateRequest", "spec: {csr: abc}", "spec: {request: abc}"),
        (
            "networking.k8s.io/v1beta1 Ingress",
            "spec: {rules: [{http: {paths: [{backend: {serviceName: a, servicePort: http}},"
            " {pathType: Prefix, backend: {serviceName: b, servicePort: 80}}]}}]}",
            "spec: {rules: [{http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: a, port:"
            " {name: http}}}}, {pathType: Prefix, backend: {service: {name: b, port: {number: 80}}}}]}}]}",
        ),
        (
            HPA,
            "spec: {metrics: [{resource: {name: cpu, targetAverageUtilization: 80}},"
            " {external: {metricName: q, metricSelector: {matchLabels: {a: b}}, targetAverageValue: 3}},"
            " {object: {metricName: m, target: {kind: Service, name: web}, targetValue: 2k}}]}",
            "spec: {metrics: [{resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}},"
            " {external: {metric: {name: q, selector: {matchLabels: {a: b}}},"
            " target: {type: AverageValue, averageValue: 3}}},"
            " {object: {metric: {name: m}, describedObject: {kind: Service, name: web},"
            " target: {type: Value, value: 2k}}}]}",
        ),
        (
            "extensions/v1beta1 DaemonSet",
            f"spec: {{templateGeneration: 1, {TEMPLATE}}}",
            f"spec: {{selector: {{matchLabels: {{app: web}}}}, updateStrategy: {{type: OnDelete}}, {TEMPLATE}}}",
        ),
        (
            "apps/v1beta2 DaemonSet",
            f"spec: {{{TEMPLATE}}}",
            f"spec: {{selector: {{matchLabels: {{app: web}}}}, {TEMPLATE}}}",
        ),
        (
            HOOKS,
            f"webhooks: [{{{WEBHOOK}, timeoutSeconds: 5}}]",
            f"webhooks: [{{{WEBHOOK}, timeoutSeconds: 5, failurePolicy: Ignore, matchPolicy: Exact}}]",
        ),
        (LEVEL, "spec: {limited: {assuredConcurrencyShares: 5}}", "spec: {limited: {nominalConcurrencyShares: 5}}"),
        (SLICE, "endpoints: [{topology: {kubernetes.io/hostname: a}}]", "endpoints: [{nodeName: a}]"),
        ("policy/v1beta1 PodDisruptionBudget", "spec: {minAvailable: 1}", "spec: {minAvailable: 1}"),
    ],
)
def test_a_fix_keeps_the_meaning(api, old, new):
    head, finding = reviewed(api, old)
    migrated = load(fixed(head, finding)[PATH])

    assert migrated == manifest(migrated["apiVersion"], api.split()[1], **load(new))


@pytest.mark.parametrize(
    ("api", "fields", "reason"),
    [
        ("policy/v1beta1 PodDisruptionBudget", "spec: {selector: {}}", "empty selector"),
        ("policy/v1beta1 PodSecurityPolicy", "spec: {}", "no successor"),
        ("apiextensions.k8s.io/v1beta1 CustomResourceDefinition", "spec: {}", "structural"),
        ("certmanager.k8s.io/v1alpha1 Certificate", "spec: {}", "ACME"),
        ("cert-manager.io/v1alpha2 Certificate", "spec: {keySize: 1, privateKey: {size: 2}}", "sets both"),
        ("extensions/v1beta1 Ingress", "spec: {backend: {serviceName: a}}", "a port"),
        ("extensions/v1beta1 Deployment", "spec: {template: {}}", "no labels"),
        (HOOKS, "webhooks: [{name: a.example.com}]", "sideEffects"),
        (HOOKS, f"webhooks: [{{{WEBHOOK}}}, {{{WEBHOOK}}}]", "name of its own"),
        (HPA, "spec: {metrics: [{resource: {name: cpu}}]}", "exactly one target"),
        (HPA, "metadata: {annotations: {autoscaling.alpha.kubernetes.io/behavior: '{}'}}", "spec.behavior"),
        (LEVEL, "spec: {limited: {assuredConcurrencyShares: 0}}", "Zero shares"),
        (SLICE, "endpoints: [{topology: {rack: a}}]", "no successor"),
        ("certificates.k8s.io/v1beta1 CertificateSigningRequest", "spec: {request: a}", "signer"),
        ("external-secrets.io/v1beta1 ExternalSecret", "spec: {target: {template: {engineVersion: v1}}}", "v2 engine"),
    ],
)
def test_what_only_the_author_knows_gets_a_reason_and_no_fix(api, fields, reason):
    _, finding = reviewed(api, fields)

    assert not patch_of(finding)
    assert reason in finding.advice
