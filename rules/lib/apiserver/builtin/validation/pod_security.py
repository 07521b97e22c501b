"""Security contexts, and the host's namespaces."""

from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    each,
    fields,
    matching,
    needed,
    one_of,
    relative_path,
    unchecked,
    unique,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.pods import containers_of

_SEGMENT = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_SYSCTL = rf"^({_SEGMENT}[\./])*{_SEGMENT}$"
_LINUX_ONLY = [
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "runAsUser",
    "runAsGroup",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
]

_id = between(0, 2**31 - 1)

fields("SecurityContext PodSecurityContext", runAsUser=_id, runAsGroup=_id)
fields(
    "PodSecurityContext",
    fsGroup=_id,
    supplementalGroups=each(_id),
    sysctls=unique("name"),
    seLinuxChangePolicy=one_of("MountOption Recursive"),
)
fields(
    "Sysctl",
    value=unchecked,
    name=needed(matching(_SYSCTL, f"must have at most 253 characters and match regex {_SYSCTL}")),
)


@checks("SecurityContext")
def _escalation(context: Node) -> Complaints:
    allowed = context["allowPrivilegeEscalation"]
    if allowed.value is False:
        start = "cannot set `allowPrivilegeEscalation` to false and"
        if context["privileged"]:
            yield allowed.invalid(f"{start} `privileged` to true", ...).at(context).given(context["privileged"])
        if "CAP_SYS_ADMIN" in (context["capabilities"]["add"].value or ()):
            yield allowed.invalid(f"{start} `capabilities.Add` CAP_SYS_ADMIN", ...).at(context)


@checks("SeccompProfile AppArmorProfile")
def _profile(profile: Node) -> Complaints:
    kind, file = profile["type"], profile["localhostProfile"]
    noun = "seccomp" if profile.key == "seccompProfile" else "AppArmor"
    if kind.text == "Localhost" and not file.is_set:
        yield file.required(f"must be set when {noun} type is Localhost").given(kind)
    elif kind.text != "Localhost" and file.is_set:
        yield file.invalid(f"can only be set when {noun} type is Localhost", ...).given(kind)
    elif noun == "seccomp":
        yield from relative_path(file)


@checks("PodSpec")
def _host(pod: Node) -> Complaints:
    if pod["shareProcessNamespace"] and pod["hostPID"]:
        yield (
            pod["shareProcessNamespace"]
            .invalid("ShareProcessNamespace and HostPID cannot both be enabled")
            .given(pod["hostPID"])
        )
    has_own_users = pod["hostUsers"].value is False
    for key in ("hostPID", "hostIPC", "hostNetwork") if has_own_users else ():
        if pod[key] and (key != "hostNetwork" or pod.minor < 35):  # A later gate allows it.
            yield pod[key].forbidden("when `hostUsers` is false").given(pod["hostUsers"])
    contexts = [container["securityContext"] for container in containers_of(pod)]
    for mount in (context["procMount"] for context in contexts):
        if mount.text == "Unmasked" and not has_own_users and pod.minor >= 33:
            yield mount.invalid("`hostUsers` must be false to use `Unmasked`").given(pod["hostUsers"])
    for context in pod["securityContext"], *contexts:
        if (process := context["windowsOptions"]["hostProcess"]) and not pod["hostNetwork"]:
            detail = "hostNetwork must be true if pod contains any hostProcess containers"
            yield pod["hostNetwork"].invalid(detail, False).given(process)
    system = pod["os"]["name"]
    for context in pod["securityContext"], *contexts:
        if system.text == "windows":
            for node in context.set_among(*_LINUX_ONLY):
                if node.value != []:
                    yield node.forbidden("cannot be set for a windows pod").given(system)
        elif system.text == "linux" and context["windowsOptions"].is_set:
            yield context["windowsOptions"].forbidden("windows options cannot be set for a linux pod").given(system)
