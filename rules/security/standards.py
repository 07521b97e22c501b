"""What the rules for the Pod Security Standards share."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from rules.core.edits import Edit, Set
from rules.core.fields import FieldPath, dig
from rules.core.finding import Finding, code
from rules.core.pods import Container, Pod, Scope, all_pods
from rules.core.settings import KubeVersion
from rules.core.snapshot import Snapshot
from rules.security.faults import fault

Level = Literal["baseline", "restricted"]

STANDARDS = "https://kubernetes.io/docs/concepts/security/pod-security-standards/"
ON_PURPOSE = "If it is needed, say why in a `# manifest-review: ignore[{}]` comment, and exempt the namespace."


class Policy(NamedTuple):
    """The level and version at which one pod is judged."""

    restricted: bool
    version: KubeVersion

    def excuses_windows(self, pod: Pod) -> bool:
        return pod.is_windows and self.version >= (1, 25)

    def excuses_user_namespace(self, pod: Pod) -> bool:
        return pod.data.get("hostUsers") is False and self.version >= (1, 35)


def judged(snapshot: Snapshot, level: Level) -> Iterator[tuple[Pod, Policy]]:
    """The pods that must meet a level."""
    return ((pod, policy) for pod, policy in snapshot.shared(_policies) if policy.restricted or level == "baseline")


def _policies(snapshot: Snapshot) -> list[tuple[Pod, Policy]]:
    pods = ((pod, snapshot.settings(pod.resource.path)) for pod in snapshot.shared(all_pods))
    return [
        (pod, Policy(settings.pod_security == "restricted", settings.kubernetes))
        for pod, settings in pods
        if settings.pod_security != "none"
    ]


def violation(
    level: Level,
    scope: Scope,
    field: FieldPath,
    what: str,
    message: str,
    *,
    refusal: str,
    advice: str,
    edits: Sequence[Edit] = (),
    told_with: Scope | None = None,
) -> Finding:
    """`refusal` is the API server's reason and detail. The other arguments are those of `fault`."""
    return fault(
        scope,
        field,
        what,
        f"{message}, so the {level} Pod Security level refuses it.",
        error=f'violates PodSecurity "{level}:latest": {refusal}',
        advice=advice,
        severity="error" if level == "baseline" else "warning",
        edits=edits,
        told_with=told_with,
    )


def setter(scope: Scope) -> str:
    """A pod or container as the API server names it."""
    return "pod" if isinstance(scope, Pod) else f'container "{scope.name}"'


def lacks(scope: Scope, *steps: str) -> bool:
    """Whether a field of the security context is surely absent. Under a placeholder, it may not be."""
    value: Any = scope.data
    for step in ("securityContext", *steps):
        if not isinstance(value, dict):
            return False
        value = value.get(step)
        if value is None:
            return scope.pod.is_complete
    return False


def lacking_inherited(pod: Pod, key: str) -> list[Container]:
    """The containers that have a setting neither of their own nor from the pod."""
    return [container for container in pod.containers if lacks(container, key)] if lacks(pod, key) else []


def has_lost(pod: Pod, key: str) -> bool:
    """Whether the change took an inherited setting from the pod. The finding and its fix then go where it stood.

    Not if both security contexts are gone: two patches would compete for the container's last line.
    """
    has_place = bool(pod.context) or all(container.context for container in pod.containers)
    return has_place and pod.before is not None and pod.before.context.get(key) is not None


def belongs_on_pod(pod: Pod, key: str) -> bool:
    """Whether one edit to the pod is better than one to each container that lacks an inherited setting.

    Not where the containers need edits anyway, and not where it would change a container that ran without.
    """
    if has_lost(pod, key):
        return True
    if len(lacking_inherited(pod, key)) < len(pod.containers) or not (pod.context or len(pod.containers) > 1):
        return False
    if any(lacks(c, own) for c in pod.containers for own in ("allowPrivilegeEscalation", "capabilities")):
        return False
    return pod.before is None or not lacking_inherited(pod.before, key)


def quoted_boolean(scope: Scope, *steps: str) -> Iterator[Finding]:
    """`"false"` looks right and is refused at every level."""
    value = dig(scope.data, *steps)
    if value in ("true", "false") and not scope.pod.guessed:
        field = (*scope.field, *steps)
        yield fault(
            scope,
            field,
            f"quoted {steps[-1]}",
            f"sets {code(steps[-1])} to the string {code(value)}, so the API server refuses the object.",
            error="json: cannot unmarshal string into Go struct field",
            advice="Write the boolean without quotes.",
            severity="error",
            edits=[Set(field, value == "true")],
        )
