"""Pod Security Standards, OpenShift's SCCs and container images."""

from rules.engine.pod_pairing import all_pods
from rules.engine.snapshot import Snapshot
from rules.lib.images import is_dockerfile
from rules.lib.kube.source import SourceFile

# A binding to a role that may use an SCC does not mention it.
_GRANT_WORDS = ("RoleBinding", "securitycontextconstraints", "SecurityContextConstraints")


def concerns(snapshot: Snapshot) -> bool:
    if any(resource.kind == "Namespace" for resource in snapshot.resources):
        return True
    return bool(snapshot.shared(all_pods)) or any(map(is_dockerfile, snapshot.touched)) or may_grant_scc(snapshot)


def may_grant_scc(snapshot: Snapshot) -> bool:
    return any(word in file.text for file in snapshot.files if not _holds_only_crds(file) for word in _GRANT_WORDS)


def _holds_only_crds(file: SourceFile) -> bool:
    return {resource.kind for resource in file.resources} == {"CustomResourceDefinition"}
