"""The hidden first line of what the App writes. It is all the memory that the App has."""

import base64
import re
import zlib
from typing import NamedTuple

import msgspec

LONGEST_BODY = 65_536
_LONGEST_MARKER = 1024 * 1024  # Unpacked.
_MARKER = re.compile(r"<!-- manifest-review:1 ([A-Za-z0-9+/=]+) -->\s*")


class Topic(msgspec.Struct, frozen=True, omit_defaults=True):
    """An inline comment, or one section of a review's body."""

    ids: tuple[str, ...]  # Fingerprints.
    rule: str
    path: str
    fixed: bool = False
    # Those that its suggestion mends. The first release did not say, and also suggested unsafe patches.
    clickable: tuple[str, ...] = ()
    states: tuple[str, ...] = ()  # For each id, its severity and values when it was told. Release 0.1.0 has none.


class Acceptance(msgspec.Struct, frozen=True):
    ids: tuple[str, ...]
    by: str
    reason: str
    command: int  # The id of the comment that asked for it.
    states: tuple[str, ...] = ()  # As in a topic.


class Marker(msgspec.Struct, frozen=True, omit_defaults=True):
    """Markers outlive releases: fields may be added, with defaults, and never changed."""

    topics: tuple[Topic, ...] = ()
    head: str = ""  # The commit that a review's findings are of.
    divider: str = ""  # Stands between the sections of a review's body. Random, so that no file can hold it.
    held: tuple[str, ...] = ()  # Findings for which the review had no room.
    held_more: bool = False  # There were too many to name.
    accepted: tuple[Acceptance, ...] = ()
    answers: int = 0  # The id of the comment whose command this replies to.


class Marked(NamedTuple):
    marker: Marker
    text: str

    @property
    def body(self) -> str:
        packed = base64.b64encode(zlib.compress(msgspec.json.encode(self.marker))).decode()
        return f"<!-- manifest-review:1 {packed} -->\n\n{self.text}"


def read_marker(body: str) -> Marked | None:
    """Only at the very start: further down, a code block may quote anything."""
    found = _MARKER.match(body)
    if not found:
        return None
    try:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(found[1]), _LONGEST_MARKER)
        return Marked(msgspec.json.decode(unpacked, type=Marker), body[found.end() :].replace("\r\n", "\n"))
    except (ValueError, zlib.error, msgspec.DecodeError):
        return None
