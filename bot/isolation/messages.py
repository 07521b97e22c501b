"""What passes between a review's process and its parent.

The parent sends pickles. The child has read a stranger's files, so it sends only JSON of the types below,
each message after its length.
"""

import struct
from typing import NamedTuple

import msgspec

from bot.review.result import Report

LENGTH = struct.Struct("!Q")
EXIT_CODE = struct.Struct("!i")
MAX_MESSAGE_BYTES = 32 * 1024 * 1024
REPORT = "its report"
OUT_OF_MEMORY, OUT_OF_TIME = 77, 78  # The child's exit codes.
PID = struct.Struct("!i")
PAUSE, RESUME = b"p", b"r"  # Said to the fork server, on a child's lifeline.

TreeName = str  # "old", "new", or `TAGGED` and a tag.
TAGGED = "refs/tags/"


class Limits(NamedTuple):
    seconds: float = 120  # Of CPU time, with that of helm and kustomize. For as long, it may do nothing.
    memory_mib: int = 1024


class Proceed(NamedTuple):
    """Ends an answer, which comes as lists of its items. It is held back until the child has a core."""

    programs_at_once: int


class ListEntries(msgspec.Struct, tag=True):
    tree: TreeName


class ReadFiles(msgspec.Struct, tag=True):
    tree: TreeName
    paths: list[str]


class ListTags(msgspec.Struct, tag=True):
    """Answered with their names, newest commit first."""


class Finished(msgspec.Struct, tag=True):
    report: Report


class Refused(msgspec.Struct, tag=True):
    """The review raised a `UserError`."""

    message: str
    is_machine_trouble: bool = False


class Crashed(msgspec.Struct, tag=True):
    error_type: str
    traceback: str


Question = ListEntries | ReadFiles | ListTags
Outcome = Finished | Refused | Crashed
