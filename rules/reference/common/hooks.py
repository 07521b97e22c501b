"""What is on the cluster when a hook runs."""

from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.engine.lifetime import ARGO_HOOK, HELM_HOOK, Hook, has_mark, helm_hook
from rules.lib.kube.grants import BINDING_KINDS
from rules.lib.kube.references import Reference
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.reference.common.scopes import Scope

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
_STUCK_SYNC = "Its pod cannot start, and the sync never ends."
_FAILS = {"install": "`helm install`", "upgrade": "`helm upgrade`", "delete": "`helm uninstall`"}


def too_early(scope: Scope, reference: Reference, targets: list[Resource]) -> Iterator[Finding]:
    job, installer = reference.resource, scope.unit.installer
    hook = helm_hook(job)
    if hook and installer == "helm":
        for event in (it for it in _EARLIER if it in hook.events):
            if all(reasons := [_why_absent(scope, job, hook, event, it) for it in targets]):
                fails = f"Its pod cannot start, and {_FAILS[event.partition('-')[2]]} waits until it times out."
                yield _finding(reference, targets[0], event, reasons[0], fails)
                return
            if late := _late_grant(scope, job, hook, event, targets[0]):
                yield _finding(reference, late[0], event, late[1], "The API server refuses its calls.").but(
                    severity="warning"
                )
                return
    elif _is_pre_sync(job, installer) and all(_is_new(scope, it) and not _is_pre_sync(it, installer) for it in targets):
        yield _finding(reference, targets[0], "PreSync", "is new, and made only after the hook", _STUCK_SYNC)


def _late_grant(scope: Scope, job: Resource, hook: Hook, event: str, account: Resource) -> tuple[Resource, str] | None:
    """A binding or role and why it is absent, if an account that was made for hooks has no grant by then."""
    if account.kind != "ServiceAccount" or not helm_hook(account):
        return None
    late = []
    for binding in (it for kind in BINDING_KINDS for it in scope.of_kind(kind)):
        references = scope.references_of(binding)
        if any(account in scope.targets(it) for it in references):
            parts = [binding, *(role for it in references if it.field[0] == "roleRef" for role in scope.targets(it))]
            reasons = ((it, _why_absent(scope, job, hook, event, it)) for it in parts)
            late.append(next((it for it in reasons if it[1]), None))
    return late[0] if late and all(late) else None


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
        f"{named(job)} runs at {code(event)} and needs {named(target)}, which {reason}. {fails}",
        advice=f"Give the hook a {target.kind} of its own that is a hook of the same event with a lower weight, or run "
        "it at another event.",
        key=f"{event} {target.kind} {target.name}",
        cause=Cause([(it, field) for it, field in marks if has_mark(it, {field[-1]: ""})]),
        grouping=Grouping(comment_key="hook"),
    )
