"""Where the old side cannot be judged, a fault is taken for old if the change did not write it."""

import re
from collections import Counter
from collections.abc import Callable

from bot.review.occurrence import Occurrence
from rules.lib.kube.source import SourceFile

_KEY = r"(?m)^[ \t-]*+([\w./-]++):"


def stood_in(occurrence: Occurrence, old: SourceFile, new: SourceFile, spelt: Callable[[str], str] = str) -> bool:
    """Of the file that holds its line. An error may also come of a key that goes, and then stands on one that stays."""
    if occurrence.severity == "error" and _keys(old) - _keys(new) and _may_be_for_a_lack(occurrence):
        return False
    line = occurrence.location.line
    return _bare(spelt(new.lines(line, line))) in map(_bare, spelt(old.text).splitlines())


def _may_be_for_a_lack(occurrence: Occurrence) -> bool:
    return occurrence.rule.id.startswith(("object/", "reference/", "crd/resource-invalid"))


def _keys(file: SourceFile) -> Counter[str]:
    return Counter(re.findall(_KEY, file.text))


def _bare(line: str) -> str:
    return line.strip().removeprefix("- ")
