from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.lifetime import has_mark
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import Binding
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import mapping_at
from rules.rbac.cluster_admin import CLUSTER_ADMIN
from rules.rbac.common import examples
from rules.rbac.common.access import RBAC_DOCS, bindings

# Annotations under which a tool deletes the object and creates it anew, each with a word of its value.
_RECREATED = {
    "helm.sh/hook": "",
    "argocd.argoproj.io/hook": "sync",
    "argocd.argoproj.io/sync-options": "force=true",
    "kustomize.toolkit.fluxcd.io/force": "enabled",
}


@rule(
    "rbac/role-ref-changed",
    "error",
    reads=["RoleBinding", "ClusterRoleBinding"],
    summary="An existing binding is pointed at another role.",
    what="""\
Reports a binding that keeps its name and namespace while its `roleRef` changes. Bindings that Helm, Argo CD or Flux
are told to recreate are left alone. A change to `cluster-admin` is reported by `rbac/cluster-admin` alone.""",
    why="""\
`roleRef` is immutable, so a fresh install works and every upgrade fails. There is no fix: under a new name the old
binding keeps granting the old role wherever nothing prunes it.""",
    example=Example(
        old=examples.binding("view"),
        wrong=examples.binding("edit"),
        right=examples.binding("edit", name="cache-operator-edit"),
    ),
    sources=[f"{RBAC_DOCS}#clusterrolebinding-example"],
)
def role_ref_changed(snapshot: Snapshot) -> Iterator[Finding]:
    for _, binding in bindings(snapshot):
        resource = binding.resource
        if not binding.role_name or _role(binding) == ("ClusterRole", CLUSTER_ADMIN) or _is_recreated(resource):
            continue
        old = Binding(previous) if (previous := snapshot.change.previous(resource)) else None
        if old is None or not old.role_name or _role(old) == _role(binding):
            continue
        yield Finding(
            resource,
            ("roleRef", "kind" if old.role_name == binding.role_name else "name"),
            f"{named(resource)} changes its role from {code('/'.join(_role(old)))} to "
            f"{code('/'.join(_role(binding)))}. The API server refuses that wherever the binding exists, "
            "so upgrades fail.",
            error="cannot change roleRef",
            advice="Give the binding a new name, and see that the old one is deleted: Helm and OLM do that, "
            "`kubectl apply` does not. Or keep the role and change its rules.",
            key="roleRef",
        )


def _role(binding: Binding) -> tuple[str, str]:
    return binding.role_kind, binding.role_name


def _is_recreated(resource: Resource) -> bool:
    return "name" not in mapping_at(resource.data, "metadata") or has_mark(resource, _RECREATED)
