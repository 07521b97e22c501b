"""Changes to how the members of a list or map are told apart and merged."""

from collections.abc import Iterator

from rules.core.finding import code
from rules.crd.compare.change import Change, Pair, listed
from rules.crd.logic import views
from rules.crd.logic.uniqueness import implies_keys
from rules.crd.logic.views import Ref
from rules.crd.logic.world import World
from rules.crd.model.schema import LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE

_CONFLICT = "under server-side apply, two managers that each own a part of it now conflict or overwrite each other"


def changes(pair: Pair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if not old.field or not new.field:
        return
    if "object" in old.kinds and new.schema.get(MAP_TYPE) == "atomic" != old.schema.get(MAP_TYPE):
        yield _merged_whole(pair, MAP_TYPE, "becomes atomic")._replace(marker="+mapType or +structType")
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


def _merged_whole(pair: Pair, keyword: str, what: str) -> Change:
    is_written = keyword in pair.new.schema
    field = (*(pair.new if is_written else pair.old).field, keyword)
    return pair.change("list-type-changed", keyword, lambda world, ref: True, field, what)._replace(
        consequence=_CONFLICT,
        advice="Keep it as it was, unless only one manager ever writes it.",
        effect="words",
        side="head" if is_written else "base",
        severity="warning",
        marker="+listType",
    )


def _duplicates(pair: Pair, keyword: str, what: str) -> Change:
    def has_duplicates(world: World, ref: Ref) -> bool:
        return not implies_keys(pair.old, pair.new) and views.has_duplicates(world, ref, pair.new.list_keys)

    repeated = "keys" if pair.new.list_keys else "items"
    return pair.change("list-type-changed", keyword, has_duplicates, (*pair.new.field, keyword), what)._replace(
        consequence=f"lists with repeated {repeated}, which are valid today, are refused",
        advice="Change it in a new version, or make sure first that no resource has duplicates.",
        is_plain=False,
        marker="+listType" if keyword == LIST_TYPE else "+listMapKey",
    )
