"""Reads YAML and JSON as kubectl does, into dicts and lists that remember where they were written."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, NamedTuple

from rules.lib.patterns import lazy_patterns
from rules.lib.yaml.fields import FieldPath, has_child
from rules.lib.yaml.scalars import as_key, resolve

with lazy_patterns():  # Half of its import is the patterns of its Python parser.
    import yaml
    from yaml.events import (
        AliasEvent,
        DocumentEndEvent,
        DocumentStartEvent,
        MappingStartEvent,
        ScalarEvent,
        SequenceStartEvent,
        StreamEndEvent,
        StreamStartEvent,
    )

MAX_DEPTH = 200
# In a file, counting a value once for every alias that repeats it, and a string once more for every 100 characters.
MAX_ALIASED_VALUES = 200_000
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"

# Character offsets: where an entry starts (its key, or the item itself), where its value starts, where it ends.
Span = tuple[int, int, int]


class Map(dict[str, Any]):
    __slots__ = ("end", "flow", "merged", "spans", "start")
    spans: dict[str, Span]
    merged: "dict[str, Map] | None"  # For each key that came by `<<`, the mapping in which it is written.
    flow: bool
    start: int
    end: int


class Seq(list[Any]):
    __slots__ = ("end", "flow", "spans", "start")
    spans: list[Span]
    flow: bool
    start: int
    end: int


def steps_of(node: Map | Seq) -> Iterable[Any]:
    return node.keys() if isinstance(node, Map) else range(len(node))


def move(node: Map | Seq, moved: Callable[[int], int]) -> None:
    """Changes a node's own offsets, and not those inside its children."""
    node.start, node.end = moved(node.start), moved(node.end)
    if isinstance(node, Map):
        node.spans = {key: (moved(entry), moved(start), moved(end)) for key, (entry, start, end) in node.spans.items()}
    else:
        node.spans = [(moved(entry), moved(start), moved(end)) for entry, start, end in node.spans]


class Duplicate(NamedTuple):
    """A key written twice in one mapping. The last one counts."""

    mapping: Map
    key: str
    first: Span
    last: Span
    first_value: Any


class Document(NamedTuple):
    data: Any
    start: int  # From its `---`, if it has one.
    end: int
    duplicates: list[Duplicate]
    has_anchors: bool = False

    def child(self, node: Map | Seq, step: Any) -> Any:
        """A value whose offsets hold in this document, even if it was borrowed from another by `reparse`."""
        value = node[step]
        if self.has_anchors or not isinstance(value, Map | Seq) or not (shift := node.spans[step][1] - value.start):
            return value
        moved = copy(value)
        move(moved, lambda offset: offset + shift)
        return moved

    def span(self, field: FieldPath) -> tuple[int, int]:
        """The offsets of a field with its key, or of its nearest parent if it is absent."""
        node = self.data
        start, end = (node.start, node.end) if isinstance(node, Map | Seq) else (self.start, self.end)
        for step in field:
            if not has_child(node, step):
                break
            start, _, end = node.spans[step]
            node = self.child(node, step)
        return start, end


class Problem(NamedTuple):
    offset: int
    message: str
    past_limit: bool = False  # It may be valid YAML, but it is not read.


class Parsed(NamedTuple):
    documents: list[Document]
    problem: Problem | None = None


class _Refused(Exception):
    def __init__(self, offset: int, message: str, past_limit: bool = False) -> None:
        self.problem = Problem(offset, message, past_limit)


def parse(text: str, restore: Callable[[str], str] | None = None) -> Parsed:
    """Never raises. `text` is without its byte order mark. `restore` is applied to the text of every scalar."""
    text = _tolerated(text)
    try:
        return Parsed(_documents(text, restore))
    except _Refused as refusal:
        return Parsed([], refusal.problem)
    except yaml.MarkedYAMLError as error:
        return Parsed([], _explained(error, text))
    except yaml.reader.ReaderError as error:
        return Parsed([], Problem(len(text.encode()[: error.position].decode(errors="ignore")), error.reason))


def _tolerated(text: str) -> str:
    """Mends what kubectl accepts and libyaml does not, keeping every offset."""
    if "\ufeff" in text:
        # Left by joining files. It trades places with the line end before it, as a space.
        text = re.sub(r"(?m)^(---[^\n]*?)(\r?\n)\ufeff", r"\1 \2", text)
    if "\n---#" in text:
        text = re.sub(r"(?<=\n---)#[^\r\n]*", lambda comment: " " * len(comment[0]), text)
    if "\\u" in text and re.match(r"\s*[{\[]", text):
        text = re.sub(r"(?i)(?<!\\)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", _one_escape, text)
    return text


def _one_escape(pair: re.Match[str]) -> str:
    """A JSON surrogate pair as one escape, padded to the same length with a NUL that is dropped after reading."""
    return f"\\U{ord(bytes.fromhex(pair[1] + pair[2]).decode('utf-16-be')):08x}\\0"


def _explained(error: yaml.MarkedYAMLError, text: str) -> Problem:
    offset, message = error.problem_mark.index if error.problem_mark else 0, error.problem or "invalid YAML"
    if "nesting depth" in message:
        return Problem(offset, _TOO_DEEP, past_limit=True)
    if "document start" in message and text.lstrip().startswith("{") and text[offset : offset + 1] == "{":
        return Problem(offset, "several JSON objects in a row, where one or a `List` is read", past_limit=True)
    # An unclosed quote or bracket, or a key with no colon, is only noticed further down.
    if error.context_mark and (offset == len(text) or re.search("a simple key|a quoted", error.context or "")):
        offset = error.context_mark.index
    return Problem(offset, message)


_NO_KEY: Any = object()
_MERGE: Any = object()
_TYPE_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))
_STRING_TAGS = frozenset(("tag:yaml.org,2002:str", "tag:yaml.org,2002:binary", "!"))


def _events(text: str, restore: Callable[[str], str] | None) -> Any:
    next_event: Any = yaml.CSafeLoader(text).get_event
    if restore is None:
        return next_event

    def restored() -> Any:
        if type(event := next_event()) is ScalarEvent:
            event.value = restore(event.value)
        return event

    return restored


def _documents(text: str, restore: Callable[[str], str] | None) -> list[Document]:
    """One flat loop: it runs for every scalar of a 2 MB CRD, and recursion would let depth crash it."""
    next_event = _events(text, restore)
    documents: list[Document] = []
    duplicates: list[Duplicate] = []
    anchors: dict[str, tuple[Any, int, int]] = {}  # The value, how many values it holds, how deep it is.
    resolved: dict[str, Any] = {}
    stack: list[tuple[Any, Any, int, str | None]] = []
    parent: Any = None
    key: Any = _NO_KEY
    root: Any = None
    value: Any
    key_start = document_start = previous_end = aliased = 0
    while True:
        event = next_event()
        kind = type(event)
        if kind is ScalarEvent:
            value, start, end = event.value, event.start_mark.index, event.end_mark.index
            if event.tag in _TYPE_TAGS if event.style else event.tag not in _STRING_TAGS:
                if value in resolved:
                    value = resolved[value]
                else:
                    try:
                        value = resolved[event.value] = resolve(value)
                    except ValueError as error:
                        raise _Refused(start, str(error)) from None
            elif event.style in ("|", ">"):
                end = start + len(text[start:end].rstrip())
            elif "\0" in value:
                value = re.sub("(?<=[\U00010000-\U0010ffff])\0", "", value)
            if event.anchor:
                anchors[event.anchor] = value, 0, 0
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if len(stack) >= MAX_DEPTH:
                raise _Refused(event.start_mark.index, _TOO_DEEP, True)
            stack.append((parent, key, key_start, event.anchor))
            if kind is MappingStartEvent:
                parent = Map()
                parent.spans, parent.merged = {}, None
            else:
                parent = Seq()
                parent.spans = []
            parent.start, parent.flow, key = event.start_mark.index, bool(event.flow_style), _NO_KEY
            if event.anchor:
                anchors.pop(event.anchor, None)
            continue
        elif kind is AliasEvent:
            start, end = event.start_mark.index, event.end_mark.index
            if event.anchor not in anchors:
                raise _Refused(start, f"unknown anchor '{event.anchor}' referenced")
            value, size, depth = anchors[event.anchor]
            if not size:
                size, depth = _measure(value)
                anchors[event.anchor] = value, size, depth
            aliased += size
            if aliased > MAX_ALIASED_VALUES:
                raise _Refused(start, f"aliases expand to more than {MAX_ALIASED_VALUES:,} values", True)
            if len(stack) + depth > MAX_DEPTH:
                raise _Refused(start, _TOO_DEEP, True)
        elif kind is DocumentStartEvent:
            document_start, duplicates, anchors = event.start_mark.index, [], {}
            continue
        elif kind is DocumentEndEvent:
            if root is not None:
                documents.append(Document(root, document_start, event.start_mark.index, duplicates, bool(anchors)))
            continue
        elif kind is StreamStartEvent:
            continue
        elif kind is StreamEndEvent:
            return documents
        else:
            # A block's own end mark lies past the comments that follow it.
            value, start = parent, parent.start
            end = value.end = event.end_mark.index if value.flow else previous_end
            parent, key, key_start, anchor = stack.pop()
            if anchor:
                anchors[anchor] = value, 0, 0
        previous_end = end
        if type(parent) is Map:
            if key is _NO_KEY:
                key, key_start = value, start
                if type(value) is not str:
                    if isinstance(value, Map | Seq):
                        raise _Refused(start, "invalid map key")
                    key = as_key(value)
                elif value == "<<" and kind is ScalarEvent and _is_merge(event):
                    key = _MERGE
                continue
            if key is _MERGE:
                _merge(parent, value, (key_start, start, end), duplicates)
            else:
                if key in parent and not (parent.merged and parent.merged.pop(key, None) is not None):
                    duplicates.append(Duplicate(parent, key, parent.spans[key], (key_start, start, end), parent[key]))
                parent[key] = value
                parent.spans[key] = key_start, start, end
            key = _NO_KEY
        elif parent is None:
            root = value
        else:
            parent.append(value)
            parent.spans.append((start, start, end))


def _is_merge(event: Any) -> bool:
    """For a key that reads `<<`. yq writes the tag out."""
    return event.tag in ("tag:yaml.org,2002:merge", "!") if event.tag else not event.style


def _measure(value: Any) -> tuple[int, int]:
    """How many values and levels there are, with aliases expanded. Inner aliases are within the budget already."""
    size, depth, level = 0, -1, [value]
    while level:
        size += len(level) + sum(len(node) // 100 for node in level if isinstance(node, str))
        depth += 1
        level = [
            child
            for node in level
            if isinstance(node, Map | Seq)
            for child in (node.values() if isinstance(node, Map) else node)
        ]
    return size, depth


def _merge(mapping: Map, value: Any, span: Span, duplicates: list[Duplicate]) -> None:
    """As in kubectl, `<<` overrides the keys written before it. Its own span is kept under `<<`."""
    sources = value if isinstance(value, Seq) else [value]
    if not all(isinstance(source, Map) for source in sources):
        raise _Refused(span[1], "map merge requires map or sequence of maps as the value")
    if "<<" in mapping.spans:
        duplicates.append(Duplicate(mapping, "<<", mapping.spans["<<"], span, None))
    mapping.spans["<<"] = span
    mapping.merged = mapping.merged or {}
    for source in reversed(sources):
        for key, merged_value in source.items():
            mapping[key], mapping.spans[key] = merged_value, source.spans[key]
            mapping.merged[key] = (source.merged or {}).get(key, source)
