"""Security context constraints (SCCs), as far as they decide on ids, SELinux, capabilities and seccomp."""

from typing import Any, NamedTuple

from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import integer, mapping_at, mappings_at, string_at, strings_at

Ranges = tuple[range, ...]
Label = tuple[str, ...]  # The parts of some `seLinuxOptions`.

_ANY: Ranges = (range(2**63),)
_NOT_ROOT: Ranges = (range(1, 2**63),)
_IN_USER_NAMESPACE: Ranges = (range(1000, 65535),)


class Constraint(NamedTuple):
    """The literal values that an SCC allows. What it takes from the namespace is no literal."""

    name: str
    uids: Ranges = ()
    groups: Ranges = ()
    labels: tuple[Label, ...] | None = ()  # None allows any.
    capabilities: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ()

    @property
    def allows_seccomp(self) -> bool:
        return self.allows("seccompProfile", "runtime/default")

    def allows(self, key: str, value: Any) -> bool:
        """For a field of a security context. Of `capabilities` one that is added, of `seccompProfile` its name."""
        if key == "seLinuxOptions":
            return self.labels is None or _label(value) in self.labels
        if key in ("capabilities", "seccompProfile"):
            names = self.capabilities if key == "capabilities" else self.profiles
            return value in names or "*" in names
        return any(value in allowed for allowed in (self.uids if key == "runAsUser" else self.groups))


def unknown(name: str) -> Constraint:
    """An SCC that is defined elsewhere may allow anything."""
    return Constraint(name, _ANY, _ANY, None, ("*",), ("*",))


EVERYONES = Constraint("restricted-v2", capabilities=("NET_BIND_SERVICE",), profiles=("runtime/default",))
# Everyone may use it, for a pod with `hostUsers: false`.
USER_NAMESPACE = EVERYONES._replace(name="restricted-v3", uids=_IN_USER_NAMESPACE, groups=_IN_USER_NAMESPACE)

BUILT_IN = {
    scc.name: scc
    for scc in (
        Constraint("anyuid", _ANY, _ANY),
        Constraint("hostmount-anyuid", _ANY, _ANY),
        Constraint("hostmount-anyuid-v2", _ANY, _ANY, None),
        Constraint("nonroot", _NOT_ROOT, _ANY),
        EVERYONES._replace(name="nonroot-v2", uids=_NOT_ROOT, groups=_ANY),
        unknown("privileged"),
        Constraint("hostaccess"),
        Constraint("hostnetwork"),
        # A pod that `restricted` refuses for its profile falls to `restricted-v2`, so it does not rely on it.
        *(EVERYONES._replace(name=name) for name in ("hostnetwork-v2", "restricted", "restricted-v2", "restricted-v3")),
    )
}


def defined_by(scc: Resource) -> Constraint:
    user, group, selinux = (mapping_at(scc.data, key) for key in ("runAsUser", "fsGroup", "seLinuxContext"))
    uids = {
        "RunAsAny": _ANY,
        "MustRunAsNonRoot": _NOT_ROOT,
        "MustRunAs": _between(user.get("uid"), user.get("uid")),
        "MustRunAsRange": _between(user.get("uidRangeMin"), user.get("uidRangeMax")),
    }
    groups = tuple(
        allowed for _, entry in mappings_at(group, "ranges") for allowed in _between(entry.get("min"), entry.get("max"))
    )
    # With no level of its own it demands the namespace's, which no pod can name.
    labels = (_label(selinux["seLinuxOptions"]),) if string_at(selinux, "seLinuxOptions", "level") else ()
    profiles = strings_at(scc.data, "seccompProfiles")
    return Constraint(
        scc.name,
        uids.get(string_at(user, "type"), ()),
        _ANY if group.get("type") == "RunAsAny" else groups,
        None if selinux.get("type") == "RunAsAny" else labels,
        (*strings_at(scc.data, "allowedCapabilities"), *strings_at(scc.data, "defaultAddCapabilities")),
        tuple("runtime/default" if name == "docker/default" else name for name in profiles),
    )


def _label(options: object) -> Label:
    """The order of a level's categories does not count."""
    sensitivity, _, categories = string_at(options, "level").partition(":")
    return (*(string_at(options, key) for key in ("user", "role", "type")), sensitivity, *sorted(categories.split(",")))


def _between(lowest: object, highest: object) -> Ranges:
    low, high = integer(lowest), integer(highest)
    return () if low is None or high is None else (range(low, high + 1),)
