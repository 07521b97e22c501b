"""The entries of a role's rules that can match no request."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rules.lib.kube.grants import PolicyRule
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import FieldPath
from rules.rbac.reach.names import OwnPlurals, Slip, built_in, group_name, slip_in
from rules.rbac.reach.verbs import USUAL, meant_verb

MOST_ENTRIES = 200  # Of each list of a rule.
# The kubelet asks for it on the name of an audience.
_ON_ANY_NAME = "request-serviceaccounts-token-audience"
# Asked within the namespace of the pod or binding, although the object has none.
_IN_A_NAMESPACE = {"clusterroles": "bind", "podsecuritypolicies": "use"}


class Dead(NamedTuple):
    field: FieldPath
    key: str
    what: str  # Follows "is allowed nothing".
    reason: str
    # The verb, group and resource of each request that it was meant for. None stands for any group.
    meant: list[tuple[str, str | None, str]]
    edits: list[Edit]


def dead_entries(
    rule: PolicyRule, own: OwnPlurals, is_cluster_scoped: Callable[[str, str], bool] | None
) -> Iterator[Dead]:
    """`is_cluster_scoped` is given for a role that holds in one namespace, and answers for a custom resource."""
    if _ON_ANY_NAME in rule.verbs or not rule.groups or max(map(len, rule[2:5])) > MOST_ENTRIES:
        return
    live: list[tuple[str, str]] = []
    # A rule stands for every pair of its lists, and most pairs of a long one are not meant.
    slips = {name: {group: slip_in(group, name, own) for group in rule.groups} for name in rule.resources}
    for name, by_group in slips.items():
        if not (homes := [group for group, slip in by_group.items() if not slip]):
            yield _misnamed(rule, name, slips)
        elif is_cluster_scoped and all(_needs_cluster(rule, group, name, is_cluster_scoped) for group in homes):
            reason = "they belong to no namespace, and only a ClusterRole with a ClusterRoleBinding grants them"
            meant = [(verb, homes[0], name) for verb in rule.verbs]
            yield Dead(rule.entry("resources", name), f"scope {name}", f"on {code(name)}", reason, [*meant], [])
        else:
            live += [(group, name) for group in homes]
    if live:
        yield from _verbs(rule, live)


def _misnamed(rule: PolicyRule, name: str, slips: dict[str, dict[str, Slip | None]]) -> Dead:
    own_slips = [(group, slip) for group, slip in slips[name].items() if slip]
    group, slip = next(((group, slip) for group, slip in own_slips if slip.group == group), own_slips[0])
    field, edits = rule.entry("resources", name), list[Edit]()
    homes = {each.group if each else group for by_group in slips.values() for each in by_group.values()}
    if slip.group == group and slip.resource:
        edits = [Set(field, slip.resource)]
    elif slip.group is not None and slip.resource == name and len(rule.groups) == 1 and homes == {slip.group}:
        field = rule.entry("apiGroups", group)
        edits = [Set(field, slip.group)]
    meant = [(verb, slip.group, slip.resource or name) for verb in rule.verbs]
    return Dead(field, f"{name} in {group}", f"on {code(name)} in {group_name(group)}", slip.reason, meant, edits)


def _needs_cluster(rule: PolicyRule, group: str, name: str, is_cluster_scoped: Callable[[str, str], bool]) -> bool:
    plural = name.partition("/")[0]
    known = built_in(group).get(plural)
    if plural == "namespaces" and not group:
        # A request for a Namespace counts as made in it, so the Role's own can be read and changed.
        return set(rule.verbs) <= {"list", "watch", "create", "deletecollection"} and name == plural
    if plural in _IN_A_NAMESPACE and not {_IN_A_NAMESPACE[plural], "*"}.isdisjoint(rule.verbs):
        return False
    if known:
        return not known.is_namespaced
    # Admission asks for other verbs, such as `use`, in the namespace of what it admits.
    return set(rule.verbs) <= set(USUAL) and "." in group and is_cluster_scoped(group, plural)


def _verbs(rule: PolicyRule, live: list[tuple[str, str]]) -> Iterator[Dead]:
    names = " ".join(sorted({name for _, name in live}))
    known = [built_in(group).get(name) for group, name in live]
    for verb in rule.verbs:
        if (meant := meant_verb(verb, is_built_in=any(known))) is not None:
            field = rule.entry("verbs", verb)
            reason = f"the verb is {code(meant)}" if meant else "each verb needs an entry of its own"
            requests = [(meant, group, name) for group, name in live]
            yield Dead(
                field, f"verb {verb}", f"with {code(verb)}", reason, [*requests], [Set(field, meant)] * bool(meant)
            )
    unnamed = [(verb, group, name) for verb in rule.verbs for group, name in live]
    served = {verb for each in known if each for verb in each.verbs}
    # Only of resources that are not stored: subresources such as `exec` take more than discovery says.
    is_fixed = all(
        each and each.verbs and (name.endswith(("reviews", "/log", "/eviction", "/token")))
        for each, (_, name) in zip(known, live, strict=True)
    )
    if is_fixed and rule.verbs and set(rule.verbs) <= set(USUAL) - served:
        reason = f"the server takes only {', '.join(map(code, sorted(served)))} for that"
        wanted = [(verb, group, name) for verb in served for group, name in live]
        yield Dead((*rule.field, "verbs"), f"verbs of {names}", f"on {code(live[0][1])}", reason, [*wanted], [])
    elif rule.names == ["*"]:
        reason = "it is taken as a name; a rule without `resourceNames` holds for all"
        yield Dead(
            rule.entry("resourceNames", "*"), f"star on {names}", "with `*` in `resourceNames`", reason, [*unnamed], []
        )
    elif (
        rule.names
        and rule.verbs
        and set(rule.verbs) <= {"create", "deletecollection"}
        and "/" not in names
        and all(known)
    ):
        reason = "such a request has no name for `resourceNames` to match"
        yield Dead(
            (*rule.field, "resourceNames"), f"names on {names}", f"with {code(rule.verbs[0])}", reason, [*unnamed], []
        )
