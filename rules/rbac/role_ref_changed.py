from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.updates import refused_updates
from rules.lib.kube.grants import BINDING_KINDS, Binding, is_binding
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.rbac.cluster_admin import CLUSTER_ADMIN
from rules.rbac.common import examples
from rules.rbac.common.access import RBAC_DOCS


@rule(
    "rbac/role-ref-changed",
    "error",
    reads=["changed:RoleBinding", "changed:ClusterRoleBinding"],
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
    for update, refusal in refused_updates(snapshot, BINDING_KINDS):
        old, new = _role(update.old), _role(update.new)
        if not is_binding(update.new) or update.is_hook or new == f"ClusterRole/{CLUSTER_ADMIN}":
            continue
        yield Finding(
            update.new,
            refusal.field,
            f"{named(update.new)} changes its role from {code(old)} to {code(new)}. The API server refuses that "
            "wherever the binding exists, so upgrades fail.",
            error=refusal.text,
            advice="Give the binding a new name, and see that the old one is deleted: Helm and OLM do that, "
            "`kubectl apply` does not. Or keep the role and change its rules.",
            key="roleRef",
        )


def _role(resource: Resource) -> str:
    binding = Binding(resource)
    return f"{binding.role_kind}/{binding.role_name}"
