"""Builds the findings about pods, so that all rules agree on keys and grouping."""

from collections.abc import Sequence

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import Fix
from rules.lib.kube.pods import Container, Pod, Scope
from rules.lib.severity import Severity
from rules.lib.yaml.fields import FieldPath

_INHERITED = ("runAsUser", "runAsNonRoot", "seccompProfile", "seLinuxOptions", "appArmorProfile")


def fault(
    scope: Scope,
    field: FieldPath,
    what: str,
    message: str,
    *,
    error: str = "",
    advice: str = "",
    severity: Severity | None = None,
    fix: Fix | None = None,
    told_with: Scope | None = None,
    once: str = "",
) -> Finding:
    """`what` tells the fault from the scope's others, and holds no list index. `message` follows the scope's label.

    `once` is the `what` of an old fault that this one is only another form of.
    All faults of one container share a comment, and so do those of the pod itself.
    """
    return Finding(
        scope.pod.resource,
        field,
        f"{scope.label} {message}",
        error=error,
        advice=advice,
        severity=severity,
        fix=fix,
        key=f"{_place(scope)}/{what}",
        key_before=f"{_place(scope, scope.pod.before)}/{what}",
        older_forms=[
            *(f"{_place(other, scope.pod.before)}/{what}" for other in _other_setters(scope, field)),
            *[f"{_place(scope, scope.pod.before)}/{once}"] * bool(once),
        ],
        grouping=Grouping(
            comment_key=_place(told_with or scope), fault_key=fault_key(scope, what), is_copy=scope.pod.is_in_csv
        ),
    )


def fault_key(scope: Scope, what: str, named_as: Pod | None = None) -> str:
    """The same in `config/` and in what is generated from it, where the workload's name has gained a prefix."""
    pod = scope.pod
    workload = (named_as or pod).name if pod.is_in_csv else pod.resource.name
    return f"{workload.rpartition('-')[2]}/{'' if scope is pod else scope.name}/{what}"


def _other_setters(scope: Scope, field: FieldPath) -> Sequence[Scope]:
    """Where a setting may have stood, if it only moves between a pod and its containers, or is spelt out."""
    pod, start = scope.pod, scope.context_field()
    key = field[len(start)] if field[: len(start)] == start and len(field) > len(start) else ""
    if not pod.before or key not in _INHERITED:
        return []
    olds = {container.name: container for container in pod.before.containers}
    heirs = scope.heirs(str(key))
    if not all(it.old_name in olds and _is_same(str(key), olds[it.old_name], it) for it in heirs):
        return []
    if scope is pod and not heirs:  # Each container sets its own, so the pod's changes nothing.
        return [it for it in pod.containers if it.context.get(str(key)) == pod.context.get(str(key))]
    return heirs if scope is pod else [pod]


def _is_same(key: str, old: Container, new: Container) -> bool:
    was, now = old.effective(key), new.effective(key)
    return bool(was == now) or (key == "runAsNonRoot" and not was and not now)


def _place(scope: Scope, named_as: Pod | None = None) -> str:
    pod = f"pod {(named_as or scope.pod).name}"
    return f"{pod}/container {scope.old_name}" if isinstance(scope, Container) else pod
