"""Finds reads of a value that is not declared, beside a declared one that was meant."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from rules.chart.common.charts import Side, changed_charts
from rules.engine.snapshot import Snapshot
from rules.lib.gotemplate.records import Read, Run
from rules.lib.gotemplate.terms import ANY, Call, Path, Term, Value, parts
from rules.lib.helm.chart import Keys, described, lies_in
from rules.lib.helm.values import depth_in
from rules.lib.spelling import is_one_slip
from rules.lib.yaml.fields import mapping_at

_LONGEST_KEY = 60
_MOST_COMPARISONS = 100_000
_MOST_PLACES = 20
_NEARBY = 400  # Characters within which a read of the other name is its fallback.


class NearMiss(NamedTuple):
    written: Keys
    meant: Keys
    reads: list[Read]


def new_near_misses(snapshot: Snapshot) -> list[tuple[Side, NearMiss]]:
    found = []
    for new, old in snapshot.shared(changed_charts):
        misses = _near_misses(new)
        known = {miss.written for miss in _near_misses(old, {it.written for it in misses})} if old and misses else set()
        for miss in misses:
            # A name that was declared, and is still read beside its successor, is kept for those who use it.
            is_kept = old and _declares(old.usage.defaults, miss.written) and new.usage.does_read(miss.meant)
            if miss.written not in known and not is_kept and not (old and _was_hidden(old, new, miss)):
                found.append((new, miss))
    return found


def _was_hidden(old: Side, new: Side, miss: NearMiss) -> bool:
    """Both names stood there already, beside a dependency or template that could not be seen."""
    usage = old.usage
    is_unseen = any(it.chart is None and miss.written[: len(it.scope)] == it.scope for it in usage.members)
    is_unseen = is_unseen or not usage.is_seen_whole or new.sees_more_than(old)
    return is_unseen and usage.does_read(miss.written) and _declares(usage.defaults, miss.meant)


def _near_misses(side: Side, among: set[Keys] | None = None) -> list[NearMiss]:
    usage = side.usage
    declared: dict[str, Any] = {"global": {}, **usage.defaults}
    reads = [read for read in usage.reads if read.use == "named" and read.path]
    is_declared = {path: _declares(declared, path) for path in {read.path for read in reads}}
    # A helper that is given many mappings may ask each for what only some have.
    sound = {_place(read) for read in reads if is_declared[read.path]}
    written_to = {read.path for read in usage.reads if read.use == "set" and read.function == "set"}
    undeclared: defaultdict[Keys, list[Read]] = defaultdict(list)
    for read in (read for read in reads if not is_declared[read.path]):
        if _place(read) not in sound and lies_in(usage.homes[read.run.tree].chart, side.chart):
            undeclared[_keys(read.path)].append(read)
    found: dict[Keys, NearMiss] = {}
    by_run: defaultdict[Run, list[Read]] = defaultdict(list)
    for read in reads:
        by_run[read.run].append(read)
    left, refused = _MOST_COMPARISONS, _refused_by_name(side) if undeclared else set()
    for path in sorted((path for path in undeclared if not _declares(declared, path)), key=len, reverse=True):
        written = path[: depth_in(declared, path) + 1]
        if among is not None and written not in among:
            continue
        if (left := left - 10 - len(mapping_at(declared, *written[:-1]))) < 0:
            break
        if written in written_to or written in refused or _is_offered(side, written):
            continue
        for meant in _candidates(side, declared, path, written, undeclared[path]):
            if not _is_fallback(undeclared[path][:_MOST_PLACES], meant, by_run):
                found.setdefault(written, NearMiss(written, meant, [])).reads.extend(undeclared[path])
                break
    return list(found.values())


def _candidates(side: Side, declared: Any, path: Keys, written: Keys, reads: list[Read]) -> Iterator[Keys]:
    *above, key = written
    rest, siblings = path[len(written) :], mapping_at(declared, *above)

    def is_left_unread(meant: Keys) -> bool:
        return _declares(declared, (*meant, *rest)) and not side.usage.does_read((*meant, *rest))

    for name, value in siblings.items():
        meant = (*above, name)
        fits = not rest or not value or _declares(value, rest)
        if fits and (_is_slip(key, name) or (is_left_unread(meant) and _is_alike(key, name))):
            yield meant
    # The right name, one level too high or too low.
    levels = [(*above, name, key) for name in siblings] + ([(*above[:-1], key)] if above else [])
    libraries = {it.scope for it in side.usage.members if it.chart and it.chart.is_library}
    levels = [it for it in levels if it[:-1] not in libraries]  # Their defaults only show what their users may set.
    if side.usage.is_seen_whole and key != "enabled":
        yield from (it for it in filter(is_left_unread, levels) if _is_about(reads, it[:-1], side))
    if side.usage.is_seen_whole and rest and rest[-1] != "enabled" and _declares(siblings, rest):
        yield from (meant for meant in [(*above, *rest)] if not side.usage.may_read(meant))


def _is_about(reads: list[Read], section: Keys, side: Side) -> bool:
    """Whether their templates may mean that section: they read it too, or no other does."""
    readers = {it.run.tree for it in side.usage.reads if it.path[: len(section)] == section}
    return not readers or any(read.run.tree in readers for read in reads)


def _is_offered(side: Side, path: Keys) -> bool:
    """Whether anything but `values.yaml` shows that users may set it."""
    usage = side.usage
    owner = max((it for it in usage.members if path[: len(it.scope)] == it.scope), key=lambda it: len(it.scope))
    imported = (target for member in usage.members for _, target in member.imports)
    return (
        owner.chart is None
        or path[-1] in side.commented_keys
        or (len(path) > 1 and "global" in path[:-1] and any(member.chart is None for member in usage.members))
        or described(owner.chart, path[len(owner.scope) :]) is not None
        or any(path[: len(target)] == target for target in imported)
        or any(_declares(given.merged, path) for given in side.given)
    )


def _refused_by_name(side: Side) -> set[Path]:
    """What the chart only looks for to tell users that it has another name now, and all that holds such a value."""
    guards = (it.conditions[-1] for it in side.usage.flow.calls if it.function == "fail" and it.conditions)
    terms = {it.term for it in guards if it.holds}
    asked = {it.path for term in terms if not _is_negated(term) for it in parts(term) if isinstance(it, Value)}
    return {path[:depth] for path in asked for depth in range(1, len(path) + 1)}


def _is_negated(term: Term) -> bool:
    return any(isinstance(it, Call) and it.function in ("not", "empty") for it in parts(term))


def _is_fallback(own: list[Read], meant: Keys, by_run: dict[Run, list[Read]]) -> bool:
    """Both names are honoured: `.Values.old | default .Values.new`, or an `else if` on the other."""
    for read in own:
        text = read.run.tree.text
        for other in by_run[read.run]:
            if other.path[: len(meant)] == meant and abs(other.start - read.start) < _NEARBY:
                first, last = sorted((read.start, other.start))
                opening = text[text.rfind("{{", 0, first) : first]
                if "}}" not in text[first:last] or re.search(r"\{\{-?\s*else|\bfail\b", text[first:last]):
                    return True
                if re.search(r"\$\w+\s*:?=", opening):
                    return True
    return False


def _is_slip(one: str, other: str) -> bool:
    """Differing in case or separators, or by one letter in a long name. Not as two real names do: by a plural."""
    one, other = _letters(one), _letters(other)
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    if len(short) < 5 or len(long) > _LONGEST_KEY or long == f"{short}s" or _digits(one) != _digits(other):
        return False
    is_one_replaced = len(short) == len(long) and sorted(short) != sorted(long)
    return is_one_slip(one, other) and not (is_one_replaced and len(short) <= 6)


def _is_alike(one: str, other: str) -> bool:
    one, other = _letters(one), _letters(other)
    return max(len(one), len(other)) <= _LONGEST_KEY and SequenceMatcher(None, one, other).ratio() >= 0.8


def _letters(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _digits(key: str) -> list[str]:
    return re.findall(r"\d+", key)


def _declares(data: Any, path: Path) -> bool:
    return depth_in(data, path) == len(path)


def _keys(path: Path) -> Keys:
    """Up to the first item of a list, or computed key."""
    end = next((index for index, step in enumerate(path) if step == ANY or isinstance(step, int)), len(path))
    return tuple(map(str, path[:end]))


def _place(read: Read) -> tuple[object, int, int]:
    return read.run.tree, read.start, read.end
