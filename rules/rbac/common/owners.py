"""Which resources a set of roles controls, and whether it may set owner references to them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from rules.lib.kube.grants import PolicyRule, Role, RuleIndex
from rules.lib.quoting import code

MOST_COMBINATIONS = 5_000  # In one rule. Real ones have hundreds, while three long lists have billions.
_BOOKKEEPING = ("events", "leases")


class Api(NamedTuple):
    group: str
    plural: str

    @property
    def finalizers(self) -> str:
        return f"{self.plural}/finalizers"


def combinations(*lists: Iterable[str]) -> Iterator[tuple[str, ...]]:
    return islice(product(*(sorted(set(entries)) for entries in lists)), MOST_COMBINATIONS)


class Pool:
    """The roles that one account holds."""

    def __init__(self, roles: Sequence[Role]) -> None:
        self.roles = roles
        self._index = RuleIndex(rule for role in roles for rule in role.rules)
        self._roles = {(role.resource, role.field): role for role in roles}

    def allowing(self, verbs: Iterable[str], group: str, resource: str) -> tuple[Role, PolicyRule] | None:
        rule = next(filter(None, (self._index.allowing(verb, group, resource) for verb in verbs)), None)
        return rule and (self._roles[rule.resource, rule.field[:-1]], rule)

    def may_own(self, api: Api) -> bool:
        return self.allowing(["update"], api.group, api.finalizers) is not None

    def writes_status_of(self, api: Api) -> tuple[Role, PolicyRule] | None:
        return self.allowing(["update", "patch"], api.group, f"{api.plural}/status")

    def lacks_grant_for(self, owner: Api) -> bool:
        return not self.may_own(owner) and self.creates_other_than(owner) is not None

    def creates_other_than(self, api: Api) -> Api | None:
        """Something that it creates, by preference of another group, which is likelier to be a child."""
        others = (created for created in self._created if created.group != api.group)
        return next(others, None) or next((created for created in self._created if created != api), None)

    def controlled(self, unnamed: Iterable[Api] = ()) -> Iterator[tuple[Api, Role, PolicyRule]]:
        """What it writes the status of, with the rule that says so. A rule for everything says nothing."""
        for api in dict.fromkeys((*self.named, *unnamed)):
            found = "." in api.group and self.writes_status_of(api)
            if found and not ("*" in found[1].groups and "*" in found[1].resources):
                yield api, *found

    @cached_property
    def named(self) -> list[Api]:
        """Every resource that a rule names, itself or by a subresource."""
        return [api for api in self._mentioned if "*" not in api]

    @cached_property
    def patterns(self) -> list[Api]:
        """Those with `*` as the group or the resource, unless one grant covers all that they stand for."""
        return [api for api in self._mentioned if "*" in api and self.lacks_grant_for(api)]

    @cached_property
    def _mentioned(self) -> list[Api]:
        apis = (
            Api(group, resource.partition("/")[0])
            for role in self.roles
            for rule in role.rules
            for group, resource in combinations(rule.groups, rule.resources)
        )
        return list(dict.fromkeys(apis))

    @cached_property
    def _created(self) -> list[Api]:
        """At most two of each group, which is enough to find one that is not a given resource."""
        by_group: dict[str, set[str]] = {}
        for role in self.roles:
            for api in () if _elects_leader(role) else _created_by(role):
                if len(plurals := by_group.setdefault(api.group, set())) < 2:
                    plurals.add(api.plural)
        return [Api(group, plural) for group, plurals in by_group.items() for plural in sorted(plurals)]


def _created_by(role: Role) -> Iterator[Api]:
    for rule in role.rules:
        if ("create" in rule.verbs or "*" in rule.verbs) and not rule.names:
            for group, plural in combinations(rule.groups, rule.resources):
                if "/" not in plural and plural not in _BOOKKEEPING and not plural.endswith("reviews"):
                    yield Api(group, plural)


def _elects_leader(role: Role) -> bool:
    """The scaffolded leader election role creates a ConfigMap too, as a lock and not as a child."""
    resources = {resource.partition("/")[0] for rule in role.rules for resource in rule.resources}
    return "leases" in resources and resources <= {"configmaps", *_BOOKKEEPING}


def narrow_grant(roles: Sequence[Role]) -> str:
    """Broad grants are often a way around the finalizers check. Names what would do instead."""
    pool = Pool(roles)
    owners = [api for api, _, _ in pool.controlled()]
    lacking = [api for api in owners if not pool.may_own(api)] or owners
    grant = ", ".join(code(api.finalizers) for api in lacking[:3]) or "the owner's `RESOURCE/finalizers`"
    return f"If this is to get past `cannot set blockOwnerDeletion`, all that takes is `update` on {grant}."
