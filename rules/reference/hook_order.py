from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.lifetime import ARGO_HOOK, HELM_HOOK, has_mark
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.reference.common import examples
from rules.reference.common.hooks import too_early
from rules.reference.common.scopes import scopes, scopes_with_gaps


@rule(
    "reference/hook-order",
    "error",
    reads=["Job", "Pod"],
    summary="A hook needs an object that is made after it.",
    what="""\
Reports a Job or Pod that is a hook of Helm, and whose account, ConfigMap, Secret or claim is not there when it runs:
an ordinary object before an install, a new one before an upgrade, any after a deletion, or a hook that runs later or
is already deleted. It warns where the account is there and none of its grants is. For a
`PreSync` hook of Argo CD, it reports an object that the same change adds.""",
    why="""\
The hook's pod cannot start, and the installer waits for it until it times out. A `pre-install` hook works on every
upgrade of a test cluster, and fails for each new user.""",
    example=Example(
        path="chart/templates/migrate.yaml",
        wrong=examples.MIGRATION.replace("HOOK", "pre-install"),
        right=examples.MIGRATION.replace("HOOK", "post-install"),
        beside=examples.CHART,
    ),
    sources=["https://helm.sh/docs/topics/charts_hooks/#hooks-and-the-release-lifecycle"],
)
def hook_order(snapshot: Snapshot) -> Iterator[Finding]:
    if not any(has_mark(it, {HELM_HOOK: "", ARGO_HOOK: ""}) for it in snapshot.resources if it.kind in ("Job", "Pod")):
        return
    for scope in (*snapshot.shared(scopes), *snapshot.shared(scopes_with_gaps)):
        for reference in scope.references:
            targets = scope.targets(reference) if reference.resource.kind in ("Job", "Pod") else []
            if targets and reference.is_vital and reference.name != "default":
                yield from too_early(scope, reference, targets)
