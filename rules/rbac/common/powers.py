"""The grants that lead to further ones."""

from typing import NamedTuple

from rules.lib.kube.grants import PolicyRule, Role
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath

_RBAC = "rbac.authorization.k8s.io"
_PROXY = "nodes/proxy"
# The verb, group and resource, and whether it has effect within a namespace too.
_POWERS = (
    ("escalate", _RBAC, "clusterroles", False),
    ("escalate", _RBAC, "roles", True),
    ("bind", _RBAC, "clusterroles", True),
    ("bind", _RBAC, "roles", True),
    ("impersonate", "", "users", False),
    ("impersonate", "", "groups", False),
    ("impersonate", "", "serviceaccounts", True),
)
_PROXY_VERBS = ("get", "create", "update", "patch", "delete")  # Those that a request to a kubelet may have.
_HARMS = {
    "escalate": "It can then write any permission into a role that it may edit, its own included.",
    "bind": "With leave to write bindings, it can then hand out permissions that it lacks, also to itself.",
    "impersonate": "It can then act with all their permissions.",
}
_ADVICE = {
    "escalate": "Give it the permissions that it must hand out, and it needs no `escalate`.",
    "bind": "List only the roles that it must hand out in `resourceNames`.",
    "impersonate": "List only those that it must act as in `resourceNames`.",
}


class Power(NamedTuple):
    verb: str
    group: str
    resource: str
    is_cluster_wide: bool
    policy: PolicyRule

    @property
    def key(self) -> str:
        what = _PROXY if self.resource == _PROXY else f"{self.verb} {self.resource}"
        return " ".join((what, *sorted(self.policy.names)))

    @property
    def field(self) -> FieldPath:
        is_proxy = self.resource == _PROXY
        return self.policy.entry("resources", _PROXY) if is_proxy else self.policy.entry("verbs", self.verb)

    @property
    def words(self) -> str:
        names = f" called {', '.join(map(code, self.policy.names[:4]))}" if self.policy.names else ""
        return f"{code(self.verb)} on {code(self.resource)}{names}"

    @property
    def harm(self) -> str:
        return _HARMS.get(self.verb, "That reaches the kubelet, which runs commands in any pod of the node.")

    @property
    def advice(self) -> str:
        if self.resource == _PROXY:
            return "`nodes/metrics`, `nodes/stats` and `nodes/pods` are enough to read from a kubelet directly."
        return "" if self.policy.names else _ADVICE[self.verb]

    @property
    def has_wildcard(self) -> bool:
        return "*" in (*self.policy.groups, *self.policy.resources, *self.policy.verbs)

    def is_in(self, role: Role, is_cluster_wide: bool) -> bool:
        # One verb of the proxy is as good as another.
        verbs = _PROXY_VERBS if self.resource == _PROXY else [self.verb]
        return (is_cluster_wide or not self.is_cluster_wide) and all(
            any(role.allowing(verb, self.group, self.resource, name) for verb in verbs)
            for name in self.policy.names or [""]
        )


def powers_of(role: Role, is_cluster_wide: bool) -> list[Power]:
    """Those that its rules name, each once."""
    powers: dict[str, Power] = {}
    for policy in role.rules:
        named = [power[:3] for power in _POWERS if power[0] in policy.verbs and (is_cluster_wide or power[3])]
        if is_cluster_wide and _PROXY in policy.resources:
            named += [(verb, "", _PROXY) for verb in _PROXY_VERBS]
        for verb, group, resource in named:
            if policy.allows(verb, group, resource, *policy.names[:1]):
                power = Power(verb, group, resource, is_cluster_wide, policy)
                powers.setdefault(power.key, power)
    return list(powers.values())
