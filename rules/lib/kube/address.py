"""Where an object lives on a cluster."""

from typing import NamedTuple

from rules.lib.kube.resource import Resource

RELEASE_NAME = "release-name"  # What `.Release.Name` renders as.
RELEASE_NAMESPACE = "release-namespace"  # What `.Release.Namespace` renders as.

_CLUSTER_SCOPED = frozenset(
    """APIService CSIDriver CSINode CertificateSigningRequest CustomResourceDefinition DeviceClass FlowSchema
    GatewayClass IPAddress IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
    MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass
    PriorityLevelConfiguration ResourceSlice RuntimeClass SecurityContextConstraints ServiceCIDR StorageClass
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment
    VolumeAttributesClass VolumeSnapshotClass""".split()  # noqa: SIM905
)


class Address(NamedTuple):
    group: str  # Empty for a built-in kind, which stays the same object when it moves from `extensions` to `apps`.
    kind: str
    namespace: str  # Empty for the one that the installer chooses, and where there is none.
    name: str


def is_cluster_scoped(kind: str) -> bool:
    return kind in _CLUSTER_SCOPED or (kind.startswith("Cluster") and kind not in ("Cluster", "ClusterServiceVersion"))


def address_of(resource: Resource) -> Address:
    is_built_in = "." not in resource.group or resource.group in ("networking.k8s.io", "rbac.authorization.k8s.io")
    has_own_namespace = resource.namespace != RELEASE_NAMESPACE and not is_cluster_scoped(resource.kind)
    return Address(
        "" if is_built_in else resource.group,
        resource.kind,
        resource.namespace if has_own_namespace else "",
        # Each release's CSV has a name of its own, and takes the place of the last.
        resource.identity[1] if resource.kind == "ClusterServiceVersion" else resource.name,
    )
