from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_container
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter

_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/"
_ADVICE = "Remove it, or load a profile on the nodes and name that. " + ON_PURPOSE.format("security/apparmor")


@rule(
    "security/apparmor",
    "error",
    reads=["workloads", "Namespace"],
    summary="A pod or container opts out of AppArmor.",
    what="An `appArmorProfile.type` other than `RuntimeDefault` or `Localhost`, or a "
    f"`{_ANNOTATION}*` annotation other than `runtime/default` or `localhost/*`.",
    why="Where a node has AppArmor, its default profile confines every container. "
    "The baseline level forbids switching that off.",
    example=on_container("securityContext:\n  appArmorProfile:\n    type: Unconfined"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for scope in pod.scopes:
            profile = literal(dig(scope.context, "appArmorProfile", "type"))
            if profile not in ("", "RuntimeDefault", "Localhost"):
                yield policy.violation(
                    "baseline",
                    scope,
                    scope.context_field("appArmorProfile", "type"),
                    "appArmorProfile",
                    f"has the AppArmor profile {code(profile)}",
                    refusal=_refusal(setter(scope), profile),
                    advice=_ADVICE,
                )
        for key, value in pod.annotations.items():
            profile = literal(value) if key.startswith(_ANNOTATION) else ""
            if profile not in ("", "runtime/default") and not profile.startswith("localhost/"):
                yield policy.violation(
                    "baseline",
                    pod,
                    (*pod.annotations_field, key),
                    key,
                    f"gives container {code(key.removeprefix(_ANNOTATION))} the AppArmor profile {code(profile)}",
                    refusal=_refusal("annotation", f'{key}="{profile}"'),
                    advice=_ADVICE,
                )


def _refusal(who: str, profile: str) -> str:
    return f'forbidden AppArmor profile ({who} must not set AppArmor profile type to "{profile}")'
