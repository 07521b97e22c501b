"""Schemas that are cut down, replaced or generated anew break by the dozen, so each kind of break is told together."""

from collections import Counter
from collections.abc import Collection, Iterable

from rules.crd.compare.breaks import Break
from rules.engine.finding import Roundup

MOST_TOLD_APART = 10
_TITLES = {
    "crd/field-removed": "Other fields that are removed",
    "crd/type-changed": "Other fields that change their type",
    "crd/default-changed": "Other defaults that change",
    "crd/required-added": "Other fields that are now required",
    "crd/validation-tightened": "Other fields that admit less",
}


def rules_with_dozens(by_crd: Iterable[tuple[str, list[Break]]]) -> set[str]:
    """For the whole change, given each CRD's name and breaks. What would share a comment anyway counts once."""
    topics = {
        (found.rule, "" if found.may_be_shared else name, found.topic)
        for name, breaks in by_crd
        for found in breaks
        if _is_apart(found) and not found.is_upstream and found.finding.severity != "notice"
    }
    return {rule for rule, count in Counter(rule for rule, *_ in topics).items() if count > MOST_TOLD_APART}


def with_dozens_gathered(breaks: list[Break], rules: Collection[str]) -> list[Break]:
    """Led by the field nearest the top. No one line mends so many, so there is no patch."""
    own = Counter(rule for rule, _ in {(it.rule, it.topic) for it in breaks if _is_apart(it)})
    return [
        it._replace(edits=(), roundup=Roundup(_TITLES[it.rule], it.label.count(".")))
        if _is_apart(it) and (it.rule in rules or own[it.rule] > MOST_TOLD_APART)
        else it
        for it in breaks
    ]


def _is_apart(found: Break) -> bool:
    return found.rule in _TITLES and not found.roundup and not found.stands_alone
