from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.engine.lifetime import ARGO_HOOK, HELM_HOOK, Hook, has_mark, helm_hook
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.references import Reference
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.reference.common import examples
from rules.reference.common.scopes import Scope, scopes

_WEIGHT = "helm.sh/hook-weight"
# For each event, the earlier ones whose hooks have run.
_EARLIER = {
    "pre-install": (),
    "post-install": ("pre-install",),
    "pre-upgrade": ("pre-install", "post-install"),
    "post-upgrade": ("pre-install", "post-install", "pre-upgrade"),
    "pre-delete": ("pre-install", "post-install"),
    "post-delete": ("pre-install", "post-install", "pre-delete"),
}
_FAILS = {"install": "`helm install`", "upgrade": "`helm upgrade`", "delete": "`helm uninstall`"}


@rule(
    "reference/hook-order",
    "error",
    reads=["Job", "Pod"],
    summary="A hook needs an object that is made after it.",
    what="""\
Reports a Job or Pod that is a hook of Helm, and whose account, ConfigMap, Secret or claim is not there when it runs:
an ordinary object before an install, a new one before an upgrade, any after a deletion, or a hook that runs later or
is already deleted. For a `PreSync` hook of Argo CD, it reports an object that the same change adds.""",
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
    for scope in snapshot.shared(scopes):
        for reference in scope.references:
            targets = scope.targets(reference) if reference.resource.kind in ("Job", "Pod") else []
            if targets and reference.is_vital and reference.name != "default":
                yield from _judged(scope, reference, targets)


def _judged(scope: Scope, reference: Reference, targets: list[Resource]) -> Iterator[Finding]:
    job, installer = reference.resource, scope.unit.installer
    hook = helm_hook(job)
    if hook and installer == "helm":
        for event in (it for it in _EARLIER if it in hook.events):
            if all(reasons := [_why_absent(scope, job, hook, event, it) for it in targets]):
                fails = f"{_FAILS[event.partition('-')[2]]} waits for it until it times out"
                yield _finding(reference, targets[0], event, reasons[0], fails)
                return
    elif _is_pre_sync(job, installer) and all(_is_new(scope, it) and not _is_pre_sync(it, installer) for it in targets):
        yield _finding(reference, targets[0], "PreSync", "is new, and made only after the hook", "the sync never ends")


def _why_absent(scope: Scope, job: Resource, hook: Hook, event: str, target: Resource) -> str:
    """Empty if it is there."""
    other = helm_hook(target)
    if target in scope.unit.created_once:
        return ""
    if other is None:
        if event == "post-delete" and not has_mark(target, {"helm.sh/resource-policy": "keep"}):
            return "is deleted before that"
        if event == "pre-upgrade" and _is_new(scope, target):
            return "is new, and made only after the hook"
        return "is made only after the hook" if event == "pre-install" else ""
    # Helm runs the hooks of one event by weight, then by name, then in its order of kinds.
    if event in other.events and (other.weight, target.name) <= (hook.weight, job.name):
        return ""
    ran = other.events.intersection(_EARLIER[event])
    if event.endswith("upgrade") and _is_new(scope, target):
        ran &= {"pre-upgrade"}
    if ran and "hook-succeeded" not in other.deleted_on:
        return ""
    if event in other.events:
        return "is a hook that runs later, by its weight or else by its name"
    return "is a hook that is deleted before that" if ran else "is a hook that has not run by then"


def _is_new(scope: Scope, resource: Resource) -> bool:
    before = scope.before
    if not (before and before.resources) or before.unit.hides_more_than(scope.unit):
        return False
    return not before.named(resource.kind, resource.name) and not scope.snapshot.change.previous(resource)


def _is_pre_sync(resource: Resource, installer: str) -> bool:
    marks = {ARGO_HOOK: "presync"} | ({HELM_HOOK: "pre-(install|upgrade)"} if installer == "argocd" else {})
    return installer != "flux" and has_mark(resource, marks)


def _finding(reference: Reference, target: Resource, event: str, reason: str, fails: str) -> Finding:
    job = reference.resource
    marks = [(it, ("metadata", "annotations", key)) for it in (job, target) for key in (HELM_HOOK, _WEIGHT)]
    return Finding(
        job,
        reference.field,
        f"{named(job)} runs at {code(event)} and needs {named(target)}, which {reason}. Its pod cannot start, and "
        f"{fails}.",
        advice=f"Give the hook a {target.kind} of its own that is a hook of the same event with a lower weight, or run "
        "it at another event.",
        key=f"{event} {target.kind} {target.name}",
        cause=Cause([(it, field) for it, field in marks if has_mark(it, {field[-1]: ""})]),
        grouping=Grouping(comment_key="hook"),
    )
