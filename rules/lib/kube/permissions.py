"""A role's rules as single permissions, so that roles compare by what they allow and not by how they are written."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice, product
from typing import Any, NamedTuple

from rules.lib.quoting import code
from rules.lib.yaml.fields import strings_at

MOST_PERMISSIONS = 50_000  # A few lines of lists multiply to any number.
_MOST_NAMED = 3


class Permission(NamedTuple):
    group: str
    resource: str  # Or a URL, which starts with a slash.
    name: str  # Empty for every object.
    verb: str


def permissions_in(rules: Iterable[Any]) -> frozenset[Permission]:
    """Empty past the limit."""
    combinations = (
        combination
        for rule in rules
        for subjects in (
            (strings_at(rule, "apiGroups"), strings_at(rule, "resources"), strings_at(rule, "resourceNames") or [""]),
            ([""], strings_at(rule, "nonResourceURLs"), [""]),
        )
        for combination in product(*subjects, strings_at(rule, "verbs"))
    )
    listed = list(islice(combinations, MOST_PERMISSIONS + 1))
    return frozenset(map(Permission._make, listed) if len(listed) <= MOST_PERMISSIONS else ())


def beyond(wanted: Iterable[Permission], held: Collection[Permission]) -> set[Permission]:
    """Those that `held` does not allow, by name or through a wildcard."""

    def is_held(group: str, resource: str, name: str, verb: str) -> bool:
        resources = {resource, "*", f"*/{resource.partition('/')[2]}"}
        return any(it in held for it in product({group, "*"}, resources, {name, ""}, {verb, "*"}))

    return {permission for permission in wanted if permission not in held and not is_held(*permission)}


def as_rules(permissions: Iterable[Permission]) -> list[dict[str, list[str]]]:
    """One for each resource."""
    verbs = defaultdict(list)
    for group, resource, name, verb in sorted(permissions):
        verbs[group, resource, name].append(verb)
    return [
        {
            **(
                {"nonResourceURLs": [resource]}
                if resource.startswith("/")
                else {"apiGroups": [group], "resources": [resource]}
            ),
            **({"resourceNames": [name]} if name else {}),
            "verbs": own,
        }
        for (group, resource, name), own in verbs.items()
    ]


def in_words(permissions: Iterable[Permission]) -> str:
    """As messages name them: `get`, `list` on `jobs.batch`."""
    verbs = defaultdict(list)
    for group, resource, name, verb in sorted(permissions):
        plural, slash, subresource = resource.partition("/")
        subject = code(f"{plural}.{group}{slash}{subresource}" if group else resource)
        verbs[f"{subject} named {code(name)}" if name else subject].append(code(verb))
    named = [f"{', '.join(own)} on {subject}" for subject, own in verbs.items()]
    more = f"; and rights on {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
    return "; ".join(named[:_MOST_NAMED]) + more
