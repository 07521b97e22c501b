"""Security context constraints (SCCs), as far as they decide on ids and seccomp."""

from collections.abc import Container
from typing import Any, NamedTuple

from rules.core.fields import dig, mapping_at, mappings_at, string_at
from rules.core.resource import Resource
from rules.security.faults import integer

Ranges = tuple[range, ...]

_ANY: Ranges = (range(2**63),)
_NOT_ROOT: Ranges = (range(1, 2**63),)
_IN_USER_NAMESPACE: Ranges = (range(1000, 65535),)


class Constraint(NamedTuple):
    """The literal ids that an SCC allows. What it takes from the namespace is no literal."""

    name: str
    uids: Ranges = ()
    groups: Ranges = ()
    levels: Container[str] | None = ()  # None allows any.
    allows_seccomp: bool = True

    def allows(self, key: str, value: Any) -> bool:
        """For `runAsUser`, `fsGroup` or the level of `seLinuxOptions`."""
        if key == "seLinuxOptions":
            return self.levels is None or value in self.levels
        return any(value in allowed for allowed in (self.uids if key == "runAsUser" else self.groups))


def unknown(name: str) -> Constraint:
    """An SCC that is defined elsewhere may allow anything."""
    return Constraint(name, _ANY, _ANY, None)


# Everyone may use it, for a pod with `hostUsers: false`.
USER_NAMESPACE = Constraint("restricted-v3", _IN_USER_NAMESPACE, _IN_USER_NAMESPACE)

BUILT_IN = {
    scc.name: scc
    for scc in (
        Constraint("anyuid", _ANY, _ANY, allows_seccomp=False),
        Constraint("hostmount-anyuid", _ANY, _ANY, allows_seccomp=False),
        Constraint("nonroot", _NOT_ROOT, _ANY, allows_seccomp=False),
        Constraint("nonroot-v2", _NOT_ROOT, _ANY),
        Constraint("privileged", _ANY, _ANY, None),
        Constraint("hostmount-anyuid-v2", _ANY, _ANY, None, allows_seccomp=False),
        Constraint("hostaccess", allows_seccomp=False),
        Constraint("hostnetwork", allows_seccomp=False),
        # A pod that `restricted` refuses for its profile falls to `restricted-v2`, so it does not rely on it.
        *map(Constraint, ("hostnetwork-v2", "restricted", "restricted-v2", "restricted-v3")),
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
    return Constraint(
        scc.name,
        uids.get(string_at(user, "type"), ()),
        _ANY if group.get("type") == "RunAsAny" else groups,
        None if selinux.get("type") == "RunAsAny" else (string_at(selinux, "seLinuxOptions", "level"),),
        bool(dig(scc.data, "seccompProfiles")),
    )


def _between(lowest: object, highest: object) -> Ranges:
    low, high = integer(lowest), integer(highest)
    return () if low is None or high is None else (range(low, high + 1),)
