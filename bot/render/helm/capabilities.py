"""What `.Capabilities.APIVersions` holds on a cluster of the target version."""

from collections.abc import Iterable, Iterator
from functools import cache

from rules.lib.kube.resource import Resource
from rules.lib.kube.versions import KubeVersion
from rules.lib.lifecycle.table import old_apis
from rules.lib.yaml.fields import mappings_at, string_at

# Each stable version, the minor release that brought these kinds to it (0: before 1.16), and the kinds.
_STABLE = """
v1 0 Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume
v1 0 PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount
admissionregistration.k8s.io/v1 16 MutatingWebhookConfiguration ValidatingWebhookConfiguration
admissionregistration.k8s.io/v1 30 ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
apiextensions.k8s.io/v1 16 CustomResourceDefinition
apiregistration.k8s.io/v1 0 APIService
apps/v1 0 ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet
authentication.k8s.io/v1 0 TokenReview
authentication.k8s.io/v1 28 SelfSubjectReview
authorization.k8s.io/v1 0 LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview
autoscaling/v1 0 HorizontalPodAutoscaler
autoscaling/v2 23 HorizontalPodAutoscaler
batch/v1 0 Job
batch/v1 21 CronJob
certificates.k8s.io/v1 19 CertificateSigningRequest
coordination.k8s.io/v1 0 Lease
discovery.k8s.io/v1 21 EndpointSlice
events.k8s.io/v1 19 Event
flowcontrol.apiserver.k8s.io/v1 29 FlowSchema PriorityLevelConfiguration
networking.k8s.io/v1 0 NetworkPolicy
networking.k8s.io/v1 19 Ingress IngressClass
networking.k8s.io/v1 33 IPAddress ServiceCIDR
node.k8s.io/v1 20 RuntimeClass
policy/v1 21 PodDisruptionBudget
rbac.authorization.k8s.io/v1 0 ClusterRole ClusterRoleBinding Role RoleBinding
resource.k8s.io/v1 34 DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice
scheduling.k8s.io/v1 0 PriorityClass
storage.k8s.io/v1 0 StorageClass VolumeAttachment
storage.k8s.io/v1 17 CSINode
storage.k8s.io/v1 18 CSIDriver
storage.k8s.io/v1 24 CSIStorageCapacity
storage.k8s.io/v1 34 VolumeAttributesClass
"""
# A beta version that is newer than 1.24 is off by default. This release removed the last one that was on.
_END_OF_DEFAULT_BETAS = (1, 32)


def api_versions(target: KubeVersion, crds: Iterable[Resource]) -> list[str]:
    """Each `group/version` and `group/version/Kind`. Helm installs a chart's `crds/` before it looks."""
    served = [*built_in_kinds(target), *_other_projects_kinds(), *(kind for crd in crds for kind in _defined_by(crd))]
    return sorted({name for version, kind in served for name in (version, f"{version}/{kind}")})


@cache
def built_in_kinds(target: KubeVersion) -> list[tuple[str, str]]:
    rows = map(str.split, _STABLE.strip().split("\n"))
    stable = [(version, kind) for version, since, *kinds in rows if int(since) <= target[1] for kind in kinds]
    return stable + [
        name
        for name, api in old_apis().items()
        if api.built_in and api.is_removed(_END_OF_DEFAULT_BETAS) and not api.is_removed(target)
    ]


def _other_projects_kinds() -> Iterator[tuple[str, str]]:
    """Their newest release is assumed, or a chart that tests for it would fall back to a removed version."""
    return ((api.use, kind) for (_, kind), api in old_apis().items() if not api.built_in and "." in api.use)


def _defined_by(crd: Resource) -> Iterator[tuple[str, str]]:
    group, kind = string_at(crd.data, "spec", "group"), string_at(crd.data, "spec", "names", "kind")
    for _, version in mappings_at(crd.data, "spec", "versions"):
        name = f"{group}/{string_at(version, 'name')}"
        if f"{name}{kind}".translate(dict.fromkeys(b"./-")).isalnum() and len(name + kind) < 400:
            yield name, kind
