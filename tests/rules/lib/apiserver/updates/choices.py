"""Objects of every kind that has immutable parts, as a list of fields and the values that each may take.

Among the values are absence, the default written out, and other spellings of one amount.
"""

import copy
from typing import NamedTuple

NONE = object()  # The field is left out.


class Kind(NamedTuple):
    api_version: str
    fixed: dict
    choices: dict  # Dotted paths. A number is a list's index.
    is_namespaced: bool = True


def optional(*values):
    return [NONE, NONE, *values]


def under(prefix, choices):
    return {f"{prefix}.{path}": values for path, values in choices.items()}


LABELS = {"app": "web", "tier": "front", "zone": "a"}
EXISTS = {"key": "zone", "operator": "Exists"}
SELECTORS = [
    {"matchLabels": {"app": "web"}},
    {"matchLabels": {"app": "web"}, "matchExpressions": []},
    {"matchLabels": {"app": "web", "tier": "front"}},
    {"matchLabels": {"app": "web"}, "matchExpressions": [EXISTS]},
    {"matchLabels": {"app": "web"}, "matchExpressions": [EXISTS | {"values": []}]},
    {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"]}]},
]
GET = {"port": 80}
FIELD = {"fieldPath": "metadata.name"}
SIZES = ["1Gi", "1024Mi", 1073741824, "1000Mi", "1G", "2Gi"]
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
NODES = {"nodeSelectorTerms": [{"matchExpressions": [EXISTS]}]}
OTHER_NODES = {"nodeSelectorTerms": [{"matchExpressions": [EXISTS | {"key": "disk"}]}]}
TAINT = {"key": "spot", "operator": "Exists", "effect": "NoExecute"}
CONTAINER = {
    "image": ["web:1", "web:2", "web", "web:latest", "host:5000/web", "web@sha256:" + "0" * 64],
    "imagePullPolicy": optional("Always", "IfNotPresent", ""),
    "args": optional([], ["a"], ["a", "b"], ["b", "a"], ["sh -c 'echo ${A}'"], ["sh -c 'echo ${B}'"]),
    "workingDir": optional("", "/tmp"),
    "env": optional(
        [],
        [{"name": "A"}],
        [{"name": "A", "value": ""}],
        [{"name": "A", "value": "1"}],
        [{"name": "A", "value": "1"}, {"name": "B", "valueFrom": {"fieldRef": FIELD}}],
        [{"name": "A", "value": "1"}, {"name": "B", "valueFrom": {"fieldRef": FIELD | {"apiVersion": "v1"}}}],
        [{"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}],
        [{"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "0"}}}],
        [{"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "1"}}}],
    ),
    "envFrom": optional([{"secretRef": {"name": "a"}}], [{"secretRef": {"name": "a", "optional": False}}]),
    "ports": optional([{"containerPort": 80}], [{"containerPort": 80, "protocol": "TCP"}], [{"containerPort": 81}]),
    "resources": optional(
        {},
        {"limits": {}},
        {"limits": {"cpu": "500m"}},
        {"limits": {"cpu": 0.5}},
        {"limits": {"cpu": "500m"}, "requests": {"cpu": "0.5"}},
        {"requests": {"memory": "1Gi"}},
        {"requests": {"memory": "1024Mi"}},
    ),
    "livenessProbe": optional(
        {"httpGet": GET},
        {"httpGet": GET | {"path": "/", "scheme": "HTTP"}, "periodSeconds": 10, "initialDelaySeconds": 0},
        {"httpGet": GET, "timeoutSeconds": 1, "failureThreshold": 3, "successThreshold": 1},
        {"httpGet": GET, "periodSeconds": 5},
        {"grpc": GET},
        {"grpc": GET | {"service": ""}},
    ),
    "securityContext": optional({}, {"privileged": False}, {"runAsUser": 0}, {"capabilities": {"drop": ["ALL"]}}),
    "terminationMessagePolicy": optional("File", "FallbackToLogsOnError"),
    "terminationMessagePath": optional("/dev/termination-log", "/log"),
    "stdin": optional(False, True),
    "volumeMounts": optional(*([{"name": "v", "mountPath": "/v", **it}] for it in ({}, {"readOnly": False}))),
}
VOLUMES = [
    {},
    {"emptyDir": {}},
    {"emptyDir": {"medium": ""}},
    {"emptyDir": {"sizeLimit": "1Gi"}},
    {"emptyDir": {"sizeLimit": "1024Mi"}},
    {"configMap": {"name": "a"}},
    {"configMap": {"name": "a", "defaultMode": 420}},
    {"configMap": {"name": "a", "defaultMode": 256}},
    {"secret": {"secretName": "a"}},
    {"secret": {"secretName": "a", "defaultMode": 420}},
    {"hostPath": {"path": "/a"}},
    {"hostPath": {"path": "/a", "type": ""}},
    {"projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}},
    {"projected": {"sources": [{"serviceAccountToken": {"path": "t", "expirationSeconds": 3600}}]}},
    {"ephemeral": {"volumeClaimTemplate": {"spec": CLAIM}}},
    {"ephemeral": {"volumeClaimTemplate": {"spec": CLAIM | {"volumeMode": "Filesystem"}}}},
]
POD = under("containers.0", CONTAINER) | {
    "volumes": [[{"name": "v", **it}] for it in VOLUMES],
    "initContainers": optional([], [{"name": "init", "image": "a:1"}], [{"name": "init", "image": "a:2"}]),
    "dnsPolicy": optional("ClusterFirst", "Default"),
    "schedulerName": optional("default-scheduler", "other"),
    "securityContext": optional({}, {"runAsNonRoot": False}, {"fsGroup": 1}),
    "terminationGracePeriodSeconds": optional(30, 0, 60),
    "serviceAccountName": optional("", "default"),
    "automountServiceAccountToken": optional(False, True),
    "enableServiceLinks": optional(False, True),
    "hostNetwork": optional(False, True),
    "nodeSelector": optional({}, {"disk": "ssd"}, {"disk": "ssd", "zone": "a"}, {"disk": ""}),
    "affinity": optional({}, {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": NODES}}),
    "tolerations": optional([], [TAINT], [TAINT | {"tolerationSeconds": 5}], [TAINT, TAINT | {"key": "gpu"}]),
    "activeDeadlineSeconds": optional(60, 120),
    "schedulingGates": [NONE] * 6 + [[{"name": "a"}], [{"name": "a"}, {"name": "b"}]],
}
MAIN = {"containers": [{"name": "main", "image": "web:1"}]}
WORKLOAD = {"spec": {"template": {"metadata": {"labels": LABELS}, "spec": MAIN}}}
ROLLING = {
    "spec.selector": SELECTORS,
    "spec.minReadySeconds": optional(5),
    "spec.template.spec.containers.0.image": ["web:1", "web:2"],
}
CLAIM_CHOICES = {
    "accessModes": [["ReadWriteOnce"], ["ReadWriteMany"], ["ReadWriteOnce", "ReadOnlyMany"]],
    "resources.requests.storage": SIZES,
    "storageClassName": optional("", "fast", "slow"),
    "volumeMode": optional("Filesystem", "Block"),
    "selector": optional(*SELECTORS[:3]),
}
DATA = {"immutable": optional(True, True, True, False), "metadata.labels": optional(LABELS)}
ROLE = {"roleRef.name": ["view", "edit"], "roleRef.apiGroup": optional("rbac.authorization.k8s.io")}
SUBJECTS = {"subjects": optional([{"kind": "User", "name": "a"}])}
FAILURES = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
DEVICES = [
    {"requests": [{"name": "a", "exactly": {"deviceClassName": "gpu", **it}}]}
    for it in ({}, {"allocationMode": "ExactCount"}, {"count": 1}, {"count": 2}, {"allocationMode": "All"})
]
PARAMETERS = optional({}, {"type": "ssd"}, {"type": "hdd"}, {"type": "ssd", "zone": "a"})
CSI = {"driver": "disk.example.com", "volumeHandle": "a"}
STORAGE = "storage.k8s.io/v1"

KINDS = {
    **{kind: Kind("apps/v1", WORKLOAD, ROLLING) for kind in ("Deployment", "DaemonSet", "ReplicaSet")},
    "StatefulSet": Kind(
        "apps/v1",
        {"spec": WORKLOAD["spec"] | {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {}}]}},
        ROLLING
        | under("spec.volumeClaimTemplates.0.spec", CLAIM_CHOICES)
        | {
            "spec.serviceName": optional("", "a", "b"),
            "spec.podManagementPolicy": optional("OrderedReady", "Parallel"),
            "spec.revisionHistoryLimit": optional(10, 3),
            "spec.persistentVolumeClaimRetentionPolicy": optional({"whenDeleted": "Delete"}),
            "spec.volumeClaimTemplates.0.metadata.labels": optional({}, LABELS),
            "spec.volumeClaimTemplates.0.metadata.annotations": optional({}, {"a": ""}),
            "spec.volumeClaimTemplates.0.kind": optional("PersistentVolumeClaim"),
            "spec.volumeClaimTemplates.0.status": optional({}, {"phase": "Pending"}),
        },
    ),
    "Job": Kind(
        "batch/v1",
        {"spec": {"template": {"spec": MAIN}}},
        under("spec.template.spec", POD)
        | {
            "spec.template.spec.restartPolicy": ["Never", "Never", "OnFailure"],
            "spec.template.metadata": optional({}, {"labels": LABELS}, {"annotations": {"a": "b"}}),
            "spec.completions": optional(1, 2),
            "spec.parallelism": optional(1, 2),
            "spec.completionMode": optional("NonIndexed", "Indexed"),
            "spec.backoffLimit": optional(6, 1),
            "spec.suspend": optional(False, True),
            "spec.managedBy": optional("example.com/a"),
            "spec.podFailurePolicy": optional({"rules": [FAILURES]}, {"rules": [FAILURES | {"action": "Count"}]}),
        },
    ),
    "CronJob": Kind(
        "batch/v1",
        {"spec": {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": MAIN}}}}},
        under("spec.jobTemplate.spec.template.spec", {"restartPolicy": ["Never", "OnFailure"]}),
    ),
    "Pod": Kind("v1", {"spec": MAIN}, under("spec", POD | {"restartPolicy": optional("Always", "Never")})),
    "Service": Kind(
        "v1",
        {"spec": {"ports": [{"port": 80}]}},
        {
            "spec.type": optional("ClusterIP", "NodePort", "LoadBalancer", "LoadBalancer"),
            "spec.clusterIP": optional("", "None", "None", 0, 1),  # A number stands for a free address.
            # Without one, a headless Service takes both IP families, and what the cluster has decides.
            "spec.selector": [LABELS, {"app": "web"}],
            "spec.loadBalancerClass": [NONE] * 4 + ["example.com/a", "example.com/b"],
            "spec.ipFamilies": optional(["IPv4"]),
        },
    ),
    "ConfigMap": Kind(
        "v1", {}, DATA | {"data": optional({}, {"a": "1"}, {"a": ""}), "binaryData": optional({"b": "YQ=="})}
    ),
    "Secret": Kind(
        "v1",
        {},
        DATA
        | {
            "type": optional("Opaque", "example.com/token"),
            "data": optional({}, {"a": "YQ=="}, {"a": "Yg=="}),
            "stringData": optional({"a": "a"}, {"a": "b"}, {"c": "c"}),
        },
    ),
    "PersistentVolumeClaim": Kind(
        "v1",
        {},
        under(
            "spec",
            CLAIM_CHOICES | {"dataSource": optional(*({"kind": "PersistentVolumeClaim", "name": it} for it in "ab"))},
        ),
    ),
    "PersistentVolume": Kind(
        "v1",
        {"spec": {"accessModes": ["ReadWriteOnce"]}},
        {
            "spec.capacity.storage": SIZES,
            "spec.csi": [CSI, CSI | {"readOnly": False}, CSI | {"volumeHandle": "b"}, CSI | {"volumeAttributes": {}}],
            "spec.volumeMode": optional("Filesystem", "Block"),
            "spec.persistentVolumeReclaimPolicy": optional("Delete"),
            "spec.storageClassName": optional("fast"),
            "spec.nodeAffinity": optional({"required": NODES}, {"required": OTHER_NODES}),
        },
        False,
    ),
    "StorageClass": Kind(
        STORAGE,
        {},
        {
            "provisioner": ["example.com/a", "example.com/b"],
            "parameters": PARAMETERS,
            "reclaimPolicy": optional("Delete", "Retain"),
            "volumeBindingMode": optional("Immediate", "WaitForFirstConsumer"),
            "allowVolumeExpansion": optional(True),
            "mountOptions": optional(["ro"]),
        },
        False,
    ),
    "VolumeAttributesClass": Kind(STORAGE, {}, {"driverName": ["a", "b"], "parameters": PARAMETERS[3:]}, False),
    "VolumeAttachment": Kind(
        STORAGE,
        {"spec": {"source": {"persistentVolumeName": "a"}}},
        {"spec.attacher": ["a", "b"], "spec.nodeName": ["a", "b"], "metadata.labels": optional(LABELS)},
        False,
    ),
    "CSIDriver": Kind(
        STORAGE,
        {"spec": {}},
        {
            "spec.attachRequired": optional(True, False),
            "spec.volumeLifecycleModes": optional([], ["Persistent"], ["Ephemeral"], ["Persistent", "Ephemeral"]),
            "spec.podInfoOnMount": optional(True),
            "spec.fsGroupPolicy": optional("File"),
            "spec.storageCapacity": optional(True),
        },
        False,
    ),
    "CSIStorageCapacity": Kind(
        STORAGE, {}, {"storageClassName": ["a", "b"], "nodeTopology": optional(*SELECTORS[:3]), "capacity": SIZES}
    ),
    "RoleBinding": Kind(
        "rbac.authorization.k8s.io/v1", {}, ROLE | SUBJECTS | {"roleRef.kind": ["Role", "ClusterRole"]}
    ),
    "ClusterRoleBinding": Kind(
        "rbac.authorization.k8s.io/v1", {"roleRef": {"kind": "ClusterRole"}}, ROLE | SUBJECTS, False
    ),
    "PriorityClass": Kind(
        "scheduling.k8s.io/v1",
        {},
        {
            "value": [NONE, 0, 10],
            "preemptionPolicy": optional("PreemptLowerPriority", "Never"),
            "description": ["a", "b"],
        },
        False,
    ),
    "IngressClass": Kind(
        "networking.k8s.io/v1",
        {},
        {
            "spec.controller": ["example.com/a", "example.com/b"],
            "spec.parameters": optional({"kind": "A", "name": "a"}),
        },
        False,
    ),
    "ServiceCIDR": Kind(
        "networking.k8s.io/v1",
        {},
        {"spec.cidrs": [["10.9.0.0/24"], ["10.8.0.0/24"], ["10.9.0.0/24", "fd00::/112"]]},
        False,
    ),
    "RuntimeClass": Kind(
        "node.k8s.io/v1", {}, {"handler": ["a", "b"], "scheduling": optional({"nodeSelector": LABELS})}, False
    ),
    "ResourceQuota": Kind(
        "v1",
        {},
        {
            "spec.hard.pods": ["100", "200"],
            "spec.scopes": optional([], ["BestEffort"], ["BestEffort", "Terminating"], ["Terminating", "BestEffort"]),
        },
    ),
    "EndpointSlice": Kind(
        "discovery.k8s.io/v1", {"endpoints": []}, {"addressType": ["IPv4", "IPv6"], "ports": optional([GET])}
    ),
    "ControllerRevision": Kind("apps/v1", {}, {"revision": [1, 2], "data": [{"a": "1"}, {"a": "2"}]}),
    "ResourceClaim": Kind("resource.k8s.io/v1", {}, {"spec.devices": DEVICES}),
    "ResourceClaimTemplate": Kind("resource.k8s.io/v1", {}, {"spec.spec.devices": DEVICES}),
    "ResourceSlice": Kind(
        "resource.k8s.io/v1",
        {"spec": {"pool": {"resourceSliceCount": 1}}},
        under(
            "spec", {"driver": ["a", "b"], "nodeName": ["a", "b"], "pool.name": ["a", "b"], "pool.generation": [1, 2]}
        ),
        False,
    ),
    "IPAddress": Kind(
        "networking.k8s.io/v1",
        {"spec": {"parentRef": {"resource": "gateways"}}},
        {"spec.parentRef.name": ["a", "b"], "metadata.labels": optional(LABELS)},
        False,
    ),
    "Node": Kind(
        "v1",
        {},
        under("spec", {"podCIDR": optional("10.1.0.0/24", "10.2.0.0/24"), "providerID": optional("a", "b")}),
        False,
    ),
}


def random_pair(rng, name):
    """An object, and the same with one to three fields chosen anew."""
    kind = KINDS[name]
    old = {path: rng.choice(values) for path, values in kind.choices.items()}
    paths = rng.sample(list(old), min(len(old), rng.choice([1, 1, 2, 3])))
    new = old | {path: rng.choice([it for it in kind.choices[path] if it != old[path]]) for path in paths}
    return _built(name, old), _built(name, new)


def _built(name, values):
    data = copy.deepcopy({"apiVersion": KINDS[name].api_version, "kind": name, "metadata": {}, **KINDS[name].fixed})
    for path, value in values.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        holder = data
        for step in steps if value is not NONE else ():
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        if value is not NONE:
            holder[last] = copy.deepcopy(value)
    return data
