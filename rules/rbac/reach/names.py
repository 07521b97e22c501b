"""Whether a group and resource exist, and what was meant where they do not."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from rules.lib.apiserver.builtin.catalogue import ApiResource, resources
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.quoting import code

# Authorizers and admission ask for these, and discovery does not list them. All are cluster-scoped but accounts.
_UNLISTED = {
    "": ("users", "groups"),
    "authentication.k8s.io": ("userextras", "uids", "users", "groups", "nodes", "serviceaccounts"),
    "certificates.k8s.io": ("signers",),
}
_SHORT_NAMES = {"cm": "configmaps", "svc": "services", "pvc": "persistentvolumeclaims", "sa": "serviceaccounts"}
_SHORT_NAMES |= {"crds": "customresourcedefinitions", "hpa": "horizontalpodautoscalers", "deploy": "deployments"}

# The plurals of the project's own CRDs in a group. With True it may read files to find them.
OwnPlurals = Callable[[str, bool], Collection[str]]


class Slip(NamedTuple):
    """Why a group and resource match no request."""

    reason: str
    group: str | None = None  # What was meant, where that is clear.
    resource: str | None = None


@cache
def built_in(group: str) -> dict[str, ApiResource]:
    unlisted = {name: ApiResource(name == "serviceaccounts", []) for name in _UNLISTED.get(group, ())}
    return unlisted | dict(resources().get(group, {}))


@cache
def _homes() -> dict[str, str]:
    """The group of each built-in resource that is served. Events are in two, and the core group's is the usual."""
    served = ((name, group) for group, rows in resources().items() for name, row in rows.items() if row.verbs)
    return dict(sorted(served, reverse=True))


def group_name(group: str) -> str:
    return f"the group {code(group)}" if group else "the core group"


def slip_in(group: str, resource: str, own: OwnPlurals) -> Slip | None:
    """None if they may match a request. A group that is not known may hold anything."""
    plural, slash, part = resource.partition("/")
    if is_placeholder(group) or is_placeholder(resource) or not resource or group == "*":
        return None
    if group not in resources() and (slip := _malformed_group(group, plural)):
        return slip._replace(resource=resource)
    if plural == "*":
        return None
    if part == "*":
        return Slip("a `*` after the slash is no wildcard, so each subresource must be named")
    slip = _built_in_slip(group, plural) if group in resources() else _own_slip(group, plural, own)
    if slip:
        return slip._replace(resource=slip.resource and slip.resource + slash + part)
    return _subresource_slip(group, plural, part) if part else None


def _malformed_group(group: str, plural: str) -> Slip | None:
    if "/" in group or group == "v1":
        return Slip("a rule's API group has no version", "" if group == "v1" else group.partition("/")[0])
    if group != group.lower():
        return Slip("API groups are in lower case", group.lower())
    if group == "core":
        return Slip('the core group is written `""`', "")
    # A CRD's group has a dot.
    if "." not in group and plural in _homes():
        return Slip(f"they are in {group_name(_homes()[plural])}", _homes()[plural])
    return None


def _built_in_slip(group: str, plural: str) -> Slip | None:
    home = _homes().get(plural)
    if group == "extensions" and plural in built_in(group):
        return Slip(f"they have moved to {group_name(home)}", home, plural) if home else None
    if plural in built_in(group):
        return None
    if home is not None:
        return Slip(f"they are in {group_name(home)}", home, plural)
    if meant := _respelt(plural, built_in(group)):
        return Slip(f"the resource is called {code(meant)}", group, meant)
    if meant := _respelt(plural, _homes()):
        return Slip(f"{code(meant)} are in {group_name(_homes()[meant])}", _homes()[meant], meant)
    return Slip("Kubernetes has no such resource there")


def _own_slip(group: str, plural: str, own: OwnPlurals) -> Slip | None:
    """Other projects may add to the group, so only a built-in name or a near miss is a slip."""
    if plural != plural.lower():
        meant = _respelt(plural, own(group, True))
        return Slip("resources are plural and in lower case", group if meant else None, meant or None)
    looks_odd = plural in _homes() or not plural.endswith("s")
    at_hand = own(group, False)
    if plural in at_hand or not (looks_odd or _respelt(plural, at_hand, is_strict=True)):
        return None
    plurals = own(group, True)
    if not plurals or plural in plurals:
        return None
    if meant := _respelt(plural, plurals, is_strict=True):
        return Slip(f"its CRD calls them {code(meant)}", group, meant)
    if plural in _homes():
        return Slip(
            f"the project has no such CRD, and they are in {group_name(_homes()[plural])}", _homes()[plural], plural
        )
    return None


def _subresource_slip(group: str, plural: str, part: str) -> Slip | None:
    """Proxies and the kubelet ask for subresources of their own, so only a near miss is a slip."""
    real = [
        "status",
        "finalizers",
        *(name.partition("/")[2] for name in built_in(group) if name.startswith(f"{plural}/")),
    ]
    real += ["metrics", "stats", "log"] if (group, plural) == ("", "nodes") else []
    spellings = {spelling: name for name in real for spelling in (name, f"{name}s", name.removesuffix("s"))}
    meant = spellings.get(part.lower().replace("-", ""))
    if meant and part not in real:
        return Slip(f"the subresource is called {code(meant)}", group, f"{plural}/{meant}")
    return None


def _respelt(written: str, known: Collection[str], *, is_strict: bool = False) -> str:
    """The plural for a singular, a kind or a short name; unless `is_strict`, also for a slip of the keyboard."""
    word = written.lower().replace("-", "").replace("_", "").strip()
    stem = word.removesuffix("s")
    forms = (
        word,
        f"{word}s",
        f"{word}es",
        f"{stem.removesuffix('y')}ies",
        stem.removesuffix("e") + "s",
        _SHORT_NAMES.get(word, ""),
    )
    if exact := next((form for form in forms if form in known), ""):
        return exact
    plurals = [] if is_strict else sorted(name for name in known if "/" not in name)
    return next(iter(get_close_matches(word[:100], plurals, 1, 0.88)), "")
