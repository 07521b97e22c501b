"""A value that is renamed cannot be given to the old side, so the faults that it always showed seem new."""

import re

from bot.review.occurrence import Occurrence
from bot.review.old_lines import stood_in

_READ = r"\.Values((?:\.\w+)+)"


def stood_under_an_old_name(occurrence: Occurrence) -> bool:
    new, invented = occurrence.snapshot, occurrence.unit and occurrence.unit.invented
    if not (invented and invented.is_new and new.before) or occurrence.finding.side == "base":
        return False
    before, after = (side.repository.files([occurrence.path]) for side in (new.before, new))
    if not (before and after):
        return False
    was, now = (set(re.findall(_READ, files[0].text)) for files in (before, after))
    given_up = {path.rpartition(".")[2] for path in was - now}
    given = ("." + ".".join(map(str, it.path)) for it in invented.settings if it.path)
    if not any(path in now - was and path.rpartition(".")[2] in given_up for path in given):
        return False
    return occurrence.location.path == occurrence.path and stood_in(occurrence, before[0], after[0], _by_last_keys)


def _by_last_keys(text: str) -> str:
    return re.sub(_READ, lambda read: read[1].rpartition(".")[2], text)
