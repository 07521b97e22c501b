"""Seeded random objects in the shape of an old API version."""

from tests.rules.manifests import RBAC, allow, manifest, subject

LABELS = {"app": "web"}


def some(rng, **fields):
    return {key: value for key, value in fields.items() if rng.random() < 0.5}


def several(rng, make):
    return [make(rng) for _ in range(rng.randint(1, 3))]


def pod_template(**spec):
    return {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "web", "image": "web:1"}], **spec}}


def workload(rng, api_version, kind):
    spec = {"template": pod_template(), **some(rng, selector={"matchLabels": LABELS}, minReadySeconds=5)}
    if kind == "Deployment":
        spec |= some(rng, rollbackTo={"revision": 1}, strategy={"type": "Recreate"})
    if kind == "DaemonSet":
        spec |= some(rng, templateGeneration=2)
    if kind in ("DaemonSet", "StatefulSet"):
        spec |= some(rng, updateStrategy={"type": "RollingUpdate"})
    return {"spec": spec}


def backend(rng):
    if rng.random() < 0.15:
        return {"resource": {"apiGroup": "storage.example.com", "kind": "Bucket", "name": "static"}}
    return {"serviceName": rng.choice(["web", "api"]), "servicePort": rng.choice([80, 8443, "http"])}


def ingress(rng, api_version, kind):
    def path(rng):
        return {**rng.choice([{}, {"path": "/"}, {"path": "/api", "pathType": "Prefix"}]), "backend": backend(rng)}

    def rule(rng):
        return {**some(rng, host="shop.example.com"), "http": {"paths": several(rng, path)}}

    return {"spec": some(rng, backend=backend(rng), rules=several(rng, rule)) or {"backend": backend(rng)}}


def old_metric(rng):
    selector = {"matchLabels": LABELS}
    usage = rng.choice([{"targetAverageUtilization": rng.randint(1, 99)}, {"targetAverageValue": "200m"}])
    total = rng.choice([{"targetValue": "30"}, {"targetAverageValue": 5}])
    described = {"target": {"apiVersion": "v1", "kind": "Service", "name": "web"}, "targetValue": "2k"}
    metric_type, source = rng.choice(
        [
            ("Resource", {"name": "cpu", **usage}),
            ("ContainerResource", {"name": "cpu", "container": "web", **usage}),
            ("Pods", {"metricName": "rps", "targetAverageValue": "1k", **some(rng, selector=selector)}),
            ("Object", {"metricName": "rps", **described, **some(rng, selector=selector, averageValue="7")}),
            ("External", {"metricName": "queue", **total, **some(rng, metricSelector=selector)}),
        ]
    )
    return {"type": metric_type, metric_type[0].lower() + metric_type[1:]: source}


def autoscaler(rng, api_version, kind):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 5}
    new = [
        {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 5}}}
    ]
    return {"spec": {**spec, "metrics": several(rng, old_metric) if api_version.endswith("beta1") else new}}


def webhooks(rng, api_version, kind):
    def webhook(rng):
        return {
            "name": f"w{rng.randint(1, 9)}.example.com",
            "clientConfig": {"service": {"name": "hook", "namespace": "cache"}},
            "sideEffects": rng.choice(["None"] * 6 + ["NoneOnDryRun", "Some", "Unknown"]),
            **({"admissionReviewVersions": ["v1beta1"]} if rng.random() < 0.9 else {}),
            **some(rng, failurePolicy="Fail", matchPolicy="Equivalent", timeoutSeconds=3),
        }

    return {"webhooks": several(rng, webhook)}


def priority_level(rng, api_version, kind):
    key = "nominalConcurrencyShares" if api_version.endswith("beta3") else "assuredConcurrencyShares"
    limited = {"limitResponse": {"type": "Reject"}, **some(rng, **{key: rng.choice([0, 5, 100])})}
    return {"spec": {"type": "Limited", "limited": limited}}


def endpoint_slice(rng, api_version, kind):
    def endpoint(rng):
        topology = some(rng, **{"kubernetes.io/hostname": "node-1", "topology.kubernetes.io/zone": "a"})
        return {"addresses": [f"10.1.0.{rng.randint(1, 99)}"], **some(rng, topology=topology, nodeName="node-1")}

    return {"addressType": "IPv4", "endpoints": several(rng, endpoint)}


def budget(rng, api_version, kind):
    return {"spec": {"maxUnavailable": 1, **some(rng, selector=rng.choice([{}, {"matchLabels": LABELS}]))}}


def access_review(rng, api_version, kind):
    spec = {"user": "ann", "resourceAttributes": {"verb": "get", "namespace": "default"}, **some(rng, group=["ops"])}
    return {"metadata": {"name": None}, "spec": spec}


def fixed_fields(**fields):
    return lambda rng, api_version, kind: fields


_BINDING = fixed_fields(roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}, subjects=[subject()])
MAKERS = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet"), workload),
    **dict.fromkeys(("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"), webhooks),
    **dict.fromkeys(("SubjectAccessReview", "LocalSubjectAccessReview"), access_review),
    **dict.fromkeys(("Role", "ClusterRole"), fixed_fields(rules=[allow("get", "pods", "")])),
    **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), _BINDING),
    "Ingress": ingress,
    "HorizontalPodAutoscaler": autoscaler,
    "PriorityLevelConfiguration": priority_level,
    "EndpointSlice": endpoint_slice,
    "PodDisruptionBudget": budget,
    "CronJob": fixed_fields(
        spec={"schedule": "@daily", "jobTemplate": {"spec": {"template": pod_template(restartPolicy="Never")}}}
    ),
    "ControllerRevision": fixed_fields(revision=1, data={"a": 1}),
    "NetworkPolicy": fixed_fields(spec={"podSelector": {}}),
    "IngressClass": fixed_fields(spec={"controller": "example.com/ingress"}),
    "FlowSchema": fixed_fields(spec={"priorityLevelConfiguration": {"name": "global-default"}}),
    "PriorityClass": fixed_fields(value=10),
    "Lease": fixed_fields(spec={"holderIdentity": "a"}),
    "StorageClass": fixed_fields(provisioner="example.com/disk"),
    "CSIDriver": fixed_fields(spec={"attachRequired": False}),
    "CSIStorageCapacity": fixed_fields(storageClassName="fast"),
    "RuntimeClass": fixed_fields(handler="runc"),
}


def random_object(rng, api_version, kind):
    return manifest(api_version, kind, "web", **MAKERS[kind](rng, api_version, kind))
