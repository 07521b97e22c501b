"""Writes a report where the command line asks for it."""

import os
import sys
from argparse import Namespace

from bot.errors import UserError
from bot.review.result import Report


def formatted(report: Report, name: str, colour: bool = False, brief: bool = False) -> str:
    """Imports only the format that is asked for."""
    match name:
        case "json":
            from bot.report.data import as_json

            return as_json(report)
        case "markdown":
            from bot.report.markdown import as_markdown

            return as_markdown(report)
        case "sarif":
            from bot.report.sarif import as_sarif

            return as_sarif(report)
        case "github":
            from bot.report.annotations import as_annotations

            return as_annotations(report)
        case _:
            from bot.report.text import as_text

            return as_text(report, colour, brief=brief)


def wants_colour() -> bool:
    can_show = os.environ.get("FORCE_COLOR") or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
    return bool(can_show) and not os.environ.get("NO_COLOR")


def write_report(report: Report, arguments: Namespace, diff: str | None = None, *, brief: bool = False) -> int:
    """Returns the exit status. A `diff` takes the report's place on standard output."""
    for name, path in arguments.output:
        try:
            with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(formatted(report, name, brief=brief))
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
    if diff is None:
        sys.stdout.write(formatted(report, arguments.format, wants_colour(), brief))
    elif sys.stdout.isatty():
        from bot.report.text import printable

        sys.stdout.writelines(f"{printable(line)}\n" for line in diff.splitlines())
    else:
        sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))  # Byte for byte, so that it applies.
    return int(report.fails)
