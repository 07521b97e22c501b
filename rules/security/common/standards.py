"""What the rules for the Pod Security Standards share."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe
from rules.engine.pod_pairing import all_pods
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container, Pod, Scope
from rules.lib.kube.versions import KubeVersion
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import FieldPath, dig
from rules.security.common.faults import fault
from rules.security.common.intent import baseline_severity, is_beyond_restricted
from rules.security.common.namespaces import Enforced, Namespaces

Level = Literal["baseline", "restricted"]

STANDARDS = "https://kubernetes.io/docs/concepts/security/pod-security-standards/"
ON_PURPOSE = "If it is needed, say why in a `# manifest-review: ignore[{}]` comment, and exempt the namespace."


class Policy(NamedTuple):
    """The level and version at which one pod is judged."""

    snapshot: Snapshot
    restricted: bool
    version: KubeVersion
    enforced: Enforced | None = None  # Where the level is that of its Namespace's label.
    is_newly_enforced: bool = False  # The pod was there before, and no label held it to a level.

    def excuses_windows(self, pod: Pod) -> bool:
        return pod.is_windows and self.version >= (1, 25)

    def excuses_user_namespace(self, pod: Pod) -> bool:
        return pod.data.get("hostUsers") is False and self.version >= (1, 35)

    def violation(
        self,
        level: Level,
        scope: Scope,
        field: FieldPath,
        what: str,
        message: str,
        *,
        refusal: str,
        advice: str,
        fix: Fix | None = None,
        told_with: Scope | None = None,
        once: str = "",
    ) -> Finding:
        """`refusal` is the API server's reason and detail. The other arguments are those of `fault`."""
        judge, standard = f"the {level} Pod Security level", f"{level}:latest"
        if enforced := self.enforced:
            judge = f"Namespace {code(enforced.namespace)}, which enforces the {enforced.level} Pod Security level,"
            standard = f"{enforced.level}:{f'v1.{enforced.version[1]}' if enforced.version else 'latest'}"
        return fault(
            scope,
            field,
            # It was an error before too, but only now is the pod refused.
            f"{what} enforced" if self.is_newly_enforced and level == "baseline" else what,
            f"{message}, so {judge} refuses it.",
            error=f'violates PodSecurity "{standard}": {refusal}',
            advice=advice,
            severity=self._severity(level, scope.pod, refusal),
            fix=fix,
            told_with=told_with,
            once=once,
        )

    def _severity(self, level: Level, pod: Pod, refusal: str) -> Severity:
        if self.enforced:
            return "error"
        if level == "baseline":
            return baseline_severity(self.snapshot, pod, refusal)
        return "notice" if is_beyond_restricted(self.snapshot, pod) else "warning"


def judged(snapshot: Snapshot, level: Level) -> Iterator[tuple[Pod, Policy]]:
    """The pods that must meet a level."""
    return ((pod, policy) for pod, policy in snapshot.shared(_policies) if policy.restricted or level == "baseline")


def _policies(snapshot: Snapshot) -> list[tuple[Pod, Policy]]:
    namespaces = snapshot.shared(Namespaces)
    reached = [pod for pod in namespaces.newly_reached() if namespaces.enforced_on(pod)]
    return [(pod, policy) for pod in (*snapshot.shared(all_pods), *reached) if (policy := _policy(snapshot, pod))]


def _policy(snapshot: Snapshot, pod: Pod) -> Policy | None:
    settings = snapshot.settings(pod.resource.path)
    enforced = snapshot.shared(Namespaces).enforced_on(pod)
    level = enforced.level if enforced else settings.pod_security
    if level not in ("baseline", "restricted"):
        return None
    if enforced is None:
        return Policy(snapshot, level == "restricted", settings.kubernetes)
    old = pod.before
    is_new = bool(old and snapshot.before and not snapshot.before.shared(Namespaces).enforced_on(old))
    version = min(settings.kubernetes, enforced.version or settings.kubernetes)
    return Policy(snapshot, level == "restricted", version, enforced, is_new)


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
    old = pod.before
    return has_place and old is not None and old.context.get(key) not in (None, False)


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
    old = pod.before
    return old is None or not lacking_inherited(old, key)


def quoted_boolean(scope: Scope, *steps: str, fix: Callable[[list[Edit]], Fix | None] = safe) -> Iterator[Finding]:
    """`"false"` looks right and is refused at every level. `fix` judges the edit that makes the setting count."""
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
            fix=fix([Set(field, value == "true")]),
        )
