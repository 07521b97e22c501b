"""Keeps the findings that a change introduces. Moved lines, renamed files and renamed objects are not news."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from bot.config import Config
from bot.review.found import Found, run_rules
from bot.review.snapshots import Sides
from bot.review.unknowns import rests_on_unknown
from rules.core.finding import SEVERITIES
from rules.core.registry import Rule, rules_for

# What two findings must share to be the same fault; None where a finding cannot take part.
Likeness = Callable[[Found], Hashable | None]
_MOST_TRIED = 20  # Old findings that are alike, for each new one.


def introduced(sides: Sides, config: Config) -> list[Found]:
    rules = [it for it in rules_for(sides.new, sides.old) if config.overrides or config.severity(it.id, "error", "")]
    return _without_carried_over(_not_in_old_tree(rules, sides, config), sides, config)


def _not_in_old_tree(rules: Sequence[Rule], sides: Sides, config: Config) -> list[Found]:
    new = [it for it in run_rules(rules, sides.new, config) if not rests_on_unknown(it.rule.id, it.finding, sides.new)]
    heard = {found.rule.id for found in new}
    old = all_old = run_rules([rule for rule in rules if rule.id in heard], sides.old, config)
    if not old:
        return new

    old_objects = {(resource.identity, resource.path) for resource in sides.old.resources}
    new_objects = {(resource.identity, resource.path) for resource in sides.new.resources}

    def in_same_file(found: Found) -> Hashable:
        return found.identity, found.path

    def in_same_unit(found: Found) -> Hashable:
        return in_same_file(found), found.unit and found.unit.key, found.resource and found.resource.namespace

    def word_for_word(found: Found) -> Hashable:
        return in_same_unit(found), found.finding.message

    def has_moved(found: Found) -> bool:
        """Whether the other side has no such object in that file."""
        other, objects = (sides.old, old_objects) if found.snapshot is sides.new else (sides.new, new_objects)
        if found.unit is None:
            return found.path not in other.repository.paths
        return (found.object, found.path) not in objects

    def in_another_file(found: Found) -> Hashable | None:
        return found.identity if has_moved(found) else None

    def under_another_name(found: Found) -> Hashable | None:
        file_stays = all(found.path in side.repository.paths for side in (sides.old, sides.new))
        if has_moved(found) and (file_stays or found.resource):
            return found.rule.id, found.object[0], found.key, found.path if file_stays else None
        return None

    old, new = _unpaired(old, new, word_for_word, fits=lambda old, new: True)
    old, new = _unpaired(old, new, in_same_unit)
    new = _without_inherited(new, all_old, sides)
    old, new = _unpaired(old, new, in_same_file)
    old, left = _unpaired(old, new, in_another_file)
    left = _unpaired(old, left, under_another_name, fits=_is_renamed)[1]
    # A file that moved into a base is paired through one overlay, and inherited by the others.
    return _without_inherited(left, list(set(new).difference(left)), sides)


def _is_no_graver(old: Found, new: Found) -> bool:
    return SEVERITIES.index(new.severity) >= SEVERITIES.index(old.severity)


def _is_renamed(old: Found, new: Found) -> bool:
    """Whether at least half of the object's values stay, so that it is not another one in its place."""
    before, after = ({*_values(it.resource.data, it.object[1])} if it.resource else set() for it in (old, new))
    return _is_no_graver(old, new) and 2 * len(before & after) >= len(before | after)


def _values(data: object, name: str) -> Iterator[object]:
    if isinstance(data, dict):
        data = [value for key, value in data.items() if key not in ("apiVersion", "kind", "metadata")]
    if isinstance(data, list):
        yield from (value for item in data for value in _values(item, name))
    elif not (isinstance(data, str) and name and name in data and "/" not in data):
        yield data


def _unpaired(
    old: list[Found], new: list[Found], likeness: Likeness, fits: Callable[[Found, Found], bool] = _is_no_graver
) -> tuple[list[Found], list[Found]]:
    """Pairs findings one to one, and returns those that are left on each side."""
    waiting: defaultdict[Hashable, deque[Found]] = defaultdict(deque)
    for found in old:
        waiting[likeness(found)].append(found)
    left = []
    for found in new:
        key = likeness(found)
        alike = islice(waiting[key], _MOST_TRIED) if key is not None else ()
        if partner := next((other for other in alike if fits(other, found)), None):
            waiting[key].remove(partner)
        else:
            left.append(found)
    return [found for group in waiting.values() for found in group], left


def _without_inherited(new: list[Found], old: list[Found], sides: Sides) -> list[Found]:
    """An old fault stays old when its file is built by one more overlay, or with one more values file."""
    built = {(unit.key, resource.path) for unit in sides.old.units for resource in unit.resources}
    known: defaultdict[Hashable, list[Found]] = defaultdict(list)
    for found in old:
        known[found.identity, found.path].append(found)

    def is_inherited(found: Found) -> bool:
        if found.unit is None or (found.unit.key, found.path) in built:
            return False
        return any(other.location.path == found.location.path for other in known.get((found.identity, found.path), ()))

    return [found for found in new if not is_inherited(found)]


def _without_carried_over(new: list[Found], sides: Sides, config: Config) -> list[Found]:
    """A catalog's next bundle repeats the warnings of the one before. Its errors stop it, so they are always told."""
    doubtful = [found for found in new if found.unit and found.unit.kind == "bundle" and found.severity != "error"]
    if not doubtful:
        return new
    rules = {found.rule.id: found.rule for found in doubtful}.values()
    earlier = run_rules(rules, sides.earlier_versions({found.path for found in doubtful}), config)
    carried_over = set(doubtful).difference(_unpaired(earlier, doubtful, lambda found: found.identity)[1])
    return [found for found in new if found not in carried_over]
