"""Signs that manifests are meant for OpenShift. A mention in a comment, an address or an image name is none."""

from rules.lib.kube.grants import roles_in
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import dig, mapping_at, string_at

SCC_ROLE = "system:openshift:scc:"
_VERSIONS = "com.redhat.openshift.versions"
# Every sign, and every grant of an SCC, holds one of these.
WORDS = ("openshift.io", SCC_ROLE, _VERSIONS)


def is_sign(resource: Resource, *, counts_rules: bool = True) -> bool:
    """An RBAC rule shows that a program may run there, and not that a cluster is OpenShift."""
    rules = (rule for role in roles_in(resource) for rule in role.rules) if counts_rules else ()
    annotations = [mapping_at(resource.data, "metadata", "annotations"), *(p.annotations for p in pods_in(resource))]
    return (
        _is_openshift_domain(resource.group)
        or string_at(resource.data, "roleRef", "name").startswith(SCC_ROLE)
        or any(key == _VERSIONS or _is_openshift_domain(key.partition("/")[0]) for keys in annotations for key in keys)
        or any(_is_openshift_domain(group) for rule in rules for group in rule.groups)
    )


def holds_sign(file: SourceFile, *, counts_rules: bool = True) -> bool:
    # A bundle's `metadata/annotations.yaml` holds no resource.
    declares_versions = any(dig(document.data, "annotations", _VERSIONS) for document in file.documents)
    return declares_versions or any(is_sign(it, counts_rules=counts_rules) for it in file.resources)


def _is_openshift_domain(name: str) -> bool:
    return f".{name}".endswith(".openshift.io")
