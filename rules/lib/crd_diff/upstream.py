"""Recognises the types of Kubernetes, its Gateway API, OpenShift and Prometheus Operator where a CRD embeds them."""

from rules.lib.crd_diff.difference import Pair
from rules.lib.solver.shape import Shape

# Fields that each type has had for years, and that together no project's own type is likely to have.
_SIGNATURES = {
    "Affinity": "nodeAffinity podAffinity podAntiAffinity",
    "Condition": "lastTransitionTime message observedGeneration reason status type",
    "Container": "image imagePullPolicy name terminationMessagePath",
    "DeploymentSpec": "minReadySeconds progressDeadlineSeconds selector template",
    "EnvFromSource": "configMapRef prefix secretRef",
    "EnvVarSource": "configMapKeyRef fieldRef resourceFieldRef secretKeyRef",
    "HorizontalPodAutoscalerBehavior": "policies selectPolicy stabilizationWindowSeconds",
    "HTTPRouteSpec": "hostnames parentRefs rules",
    "HostAlias": "hostnames ip",
    "IngressSpec": "defaultBackend ingressClassName rules tls",
    "JobSpec": "backoffLimit completions manualSelector template",
    "LabelSelector": "matchExpressions matchLabels",
    "Lifecycle": "postStart preStop",
    "MetricSpec": "containerResource external object pods resource",
    "NodeAffinity": "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution",
    "ObjectReference": "apiVersion fieldPath kind resourceVersion uid",
    "PersistentVolumeClaimSpec": "accessModes dataSource volumeMode volumeName",
    "PersistentVolumeClaimStatus": "accessModes capacity conditions phase",
    "PodDNSConfig": "nameservers options searches",
    "PodSecurityContext": "fsGroup seLinuxOptions supplementalGroups sysctls",
    "PodSpec": "containers restartPolicy serviceAccountName terminationGracePeriodSeconds",
    "Probe": "exec httpGet initialDelaySeconds tcpSocket",
    "RelabelConfig": "modulus replacement sourceLabels targetLabel",
    "ResourceRequirements": "limits requests",
    "RouteSpec": "alternateBackends host to wildcardPolicy",
    "SecurityContext": "allowPrivilegeEscalation capabilities procMount",
    "ServiceSpec": "clusterIP externalName publishNotReadyAddresses sessionAffinityConfig",
    "StatefulSetSpec": "podManagementPolicy serviceName template volumeClaimTemplates",
    "TopologySpreadConstraint": "maxSkew topologyKey whenUnsatisfiable",
    "Volume": "awsElasticBlockStore emptyDir hostPath",
    "VolumeMount": "mountPath mountPropagation subPathExpr",
}
_FIELDS = [frozenset(names.split()) for names in _SIGNATURES.values()]


def is_upstream(pair: Pair | None) -> bool:
    """Whether it is such a type on both sides, or lies in one."""
    while pair:
        if any(_has(pair.old, names) and _has(pair.new, names) for names in _FIELDS):
            return True
        pair = pair.above
    return False


def _has(shape: Shape, names: frozenset[str]) -> bool:
    return shape.properties.keys() >= names
