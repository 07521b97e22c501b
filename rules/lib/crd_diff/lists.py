"""Changes to how the members of a list or map are told apart and merged."""

from collections.abc import Iterator

from rules.lib.crd_diff.difference import Difference, Pair, listed
from rules.lib.openapi.schema import LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE
from rules.lib.quoting import code
from rules.lib.solver import views
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.uniqueness import implies_keys
from rules.lib.solver.views import Ref

_CONFLICT = "under server-side apply, two managers that each own a part of it now conflict or overwrite each other"
# A reference or selector has one owner. Newer generators mark all of Kubernetes' own as atomic.
_OF_A_REFERENCE = {
    *("name", "namespace", "key", "optional", "kind", "apiGroup", "apiVersion", "uid", "resourceVersion", "fieldPath"),
    *("matchLabels", "matchExpressions"),
}


def changes(pair: Pair) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    if not old.field or not new.field:
        return
    if "object" in old.kinds and new.schema.get(MAP_TYPE) == "atomic" != old.schema.get(MAP_TYPE):
        change = _merged_whole(pair, MAP_TYPE, "becomes atomic")._replace(marker="+mapType or +structType")
        is_reference = old.properties and old.properties.keys() <= _OF_A_REFERENCE and not old.preserves
        yield change._replace(severity="notice") if is_reference else change
    if "array" not in old.kinds or "array" not in new.kinds:
        return
    if old.list_type == new.list_type:
        if not set(old.list_keys) <= set(new.list_keys):
            yield _duplicates(pair, LIST_MAP_KEYS, f"is now keyed by {listed(new.list_keys) or 'nothing'}")
    elif new.list_type == "atomic":
        yield _merged_whole(pair, LIST_TYPE, f"changes from a {old.list_type} list to an atomic one")
    elif old.list_type != "map":
        keys = f" keyed by {listed(new.list_keys)}" if new.list_keys else ""
        yield _duplicates(pair, LIST_TYPE, f"becomes a {code(new.list_type)} list{keys}")
    else:
        yield _merged_whole(pair, LIST_TYPE, "changes from a map list to a set of whole items")


def _merged_whole(pair: Pair, keyword: str, what: str) -> Difference:
    is_written = keyword in pair.new.schema
    field = (*(pair.new if is_written else pair.old).field, keyword)
    return pair.change("list-type-changed", keyword, lambda assignment, ref: True, field, what)._replace(
        consequence=_CONFLICT,
        advice="Keep it as it was, unless only one manager ever writes it.",
        effect="words",
        side="head" if is_written else "base",
        severity="warning",
        marker="+listType",
    )


def _duplicates(pair: Pair, keyword: str, what: str) -> Difference:
    def has_duplicates(assignment: Assignment, ref: Ref) -> bool:
        return not implies_keys(pair.old, pair.new) and views.has_duplicates(assignment, ref, pair.new.list_keys)

    repeated = "keys" if pair.new.list_keys else "items"
    return pair.change("list-type-changed", keyword, has_duplicates, (*pair.new.field, keyword), what)._replace(
        consequence=f"lists with repeated {repeated}, which are valid today, are refused",
        advice="Change it in a new version, or make sure first that no resource has duplicates.",
        is_plain=False,
        marker="+listType" if keyword == LIST_TYPE else "+listMapKey",
    )
