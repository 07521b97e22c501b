"""A type that is cut down or replaced loses its fields by the dozen, so they are told together."""

from rules.crd.compare.breaks import Break
from rules.engine.finding import Roundup
from rules.lib.quoting import code

MOST_TOLD_APART = 10


def with_removals_gathered(breaks: list[Break], name: str) -> list[Break]:
    """Led by the field nearest the top. Nobody removes so many by mistake, so there is no patch."""

    def is_removal(found: Break) -> bool:
        return found.rule == "crd/field-removed" and not found.roundup

    if len({found.topic for found in breaks if is_removal(found)}) <= MOST_TOLD_APART:
        return breaks
    title = f"Other fields that {code(name)} loses"
    return [
        it._replace(edits=(), roundup=Roundup(title, it.label.count("."))) if is_removal(it) else it for it in breaks
    ]
