"""A CronJob's schedule."""

import re

from rules.lib.openapi.wording import ELIDED

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_COLUMNS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_WORDS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_DURATION = r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)"


def schedule_problem(schedule: str) -> str:
    """In the server's words. Empty if it has none."""
    if "TZ" in schedule:
        return "cannot use TZ or CRON_TZ in schedule, use timeZone field instead"
    if schedule.startswith("@every "):
        return "" if re.fullmatch(_DURATION, schedule[7:]) else f"failed to parse duration {schedule}: {ELIDED}"
    if schedule.startswith("@"):
        return "" if schedule in _WORDS else f"unrecognized descriptor: {schedule}"
    columns = schedule.split()
    if len(columns) != len(_COLUMNS):
        return f"expected exactly 5 fields, found {len(columns)}: [{' '.join(columns)}]"
    ranges = (
        (part, *bounds) for column, bounds in zip(columns, _COLUMNS, strict=True) for part in column.split(",") if part
    )
    return next(filter(None, (_range_problem(*each) for each in ranges)), "")


def _range_problem(part: str, least: int, most: int, names: tuple[str, ...]) -> str:
    span, *steps = part.split("/")
    ends = span.split("-")
    if ends[0] in ("*", "?"):
        ends = [str(least), str(most)]
    ends = [str(least + names.index(end.lower())) if end.lower() in names else end for end in ends]
    if bad := [text for text in (*ends, *steps) if not re.fullmatch(r"\+?[0-9]{1,18}", text)]:
        return f"failed to parse int from {bad[0]}: {ELIDED}"
    if len(ends) > 2 or len(steps) > 1:
        return f"too many {'hyphens' if len(ends) > 2 else 'slashes'}: {part}"
    start, end = int(ends[0]), most if steps and len(ends) == 1 else int(ends[-1])
    if start < least:
        return f"beginning of range ({start}) below minimum ({least}): {part}"
    if end > most:
        return f"end of range ({end}) above maximum ({most}): {part}"
    if start > end:
        return f"beginning of range ({start}) beyond end of range ({end}): {part}"
    return f"step of range should be a positive number: {part}" if steps and not int(steps[0]) else ""
