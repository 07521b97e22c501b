"""Which API groups Kubernetes serves itself."""

_DOTTED_BUILT_INS = frozenset(
    {
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "certificates.k8s.io",
        "coordination.k8s.io",
        "discovery.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "networking.k8s.io",
        "node.k8s.io",
        "rbac.authorization.k8s.io",
        "resource.k8s.io",
        "scheduling.k8s.io",
        "storage.k8s.io",
    }
)


def is_custom_group(group: str) -> bool:
    """A CRD's group must have a dot."""
    return "." in group and group not in _DOTTED_BUILT_INS
