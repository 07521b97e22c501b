"""A schema that is cut down, replaced or generated anew breaks by the dozen, so each kind of break is told together."""

from rules.crd.compare.breaks import Break
from rules.engine.finding import Roundup
from rules.lib.quoting import code

MOST_TOLD_APART = 10
_TITLES = {
    "crd/field-removed": "Other fields that {} loses",
    "crd/type-changed": "Other fields of {} that change their type",
    "crd/default-changed": "Other defaults of {} that change",
    "crd/required-added": "Other fields that {} now requires",
    "crd/validation-tightened": "Other fields of {} that admit less",
}


def with_dozens_gathered(breaks: list[Break], name: str) -> list[Break]:
    """Led by the field nearest the top. No one line mends so many, so there is no patch."""
    apart = [found for found in breaks if not found.roundup and not found.stands_alone]
    many = {rule for rule in _TITLES if len({it.topic for it in apart if it.rule == rule}) > MOST_TOLD_APART}
    return [
        it._replace(edits=(), roundup=Roundup(_TITLES[it.rule].format(code(name)), it.label.count(".")))
        if it.rule in many and not it.roundup and not it.stands_alone
        else it
        for it in breaks
    ]
