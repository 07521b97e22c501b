from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.rbac.common import examples
from rules.rbac.common.access import GOOD_PRACTICES, grants_of, subject_name
from rules.rbac.common.broad_binding import BoundSubject, subjects_bound_to
from rules.rbac.common.owners import narrow_grant

CLUSTER_ADMIN = "cluster-admin"


@rule(
    "rbac/cluster-admin",
    "warning",
    reads=["RoleBinding", "ClusterRoleBinding"],
    summary="A binding grants `cluster-admin`.",
    what="Reports a new binding to the ClusterRole `cluster-admin`, and each new subject in an existing one.",
    why="""\
It is the quickest way past any `forbidden` error, and it tends to stay. Whoever gets into the pod can then read every
Secret and change anything. There is no fix, because the manifests do not say what the subject needs.""",
    example=Example(wrong=examples.binding(CLUSTER_ADMIN), right=examples.binding("cache-operator")),
    sources=[GOOD_PRACTICES],
)
def cluster_admin(snapshot: Snapshot) -> Iterator[Finding]:
    for bound in subjects_bound_to(snapshot, CLUSTER_ADMIN):
        resource = bound.binding.resource
        reach = "the whole cluster" if resource.kind == "ClusterRoleBinding" else "everything in its namespace"
        yield Finding(
            resource,
            bound.field,
            f"{named(resource)} gives {subject_name(bound.subject)} `cluster-admin`: full control of {reach}, "
            "Secrets included.",
            advice=_advice(snapshot, bound),
            key=bound.key,
            grouping=Grouping(comment_key=CLUSTER_ADMIN, fault_key=bound.fault_key),
        )


def _advice(snapshot: Snapshot, bound: BoundSubject) -> str:
    advice = "Bind a role that lists the verbs and resources in use."
    roles = []
    if old := bound.replaced:
        advice = (
            f"Keep {code(old.role_name)} and add the missing verbs to it. An upgrade would fail anyway: "
            "the API server answers `cannot change roleRef`."
        )
        roles = grants_of(snapshot, bound.unit).roles_bound_by(old)
    return f"{advice} {narrow_grant(roles)}" if bound.subject.kind == "ServiceAccount" else advice
