"""Turns edits by path into the fewest line edits, and proves them by reading the result."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from itertools import pairwise
from typing import Any

from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Document, Map, Seq
from rules.lib.yaml.edits import Edit, EditError, apply_edits
from rules.lib.yaml.emit import Style
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.file import YamlFile
from rules.lib.yaml.layout import Entry, Layout, NewEntry
from rules.lib.yaml.text import Patch, Splice

_KEY = lazy_pattern(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^\n]*?(?=[ \t]*:(?:\s|\Z|[,\]}]))""")
_COLON_AND_COMMENT = lazy_pattern(r"[ \t]*:([ \t]+#[^\r\n]*)?")
_ANCHOR = lazy_pattern(r"(&\S+)\s+")
_STYLE_SAMPLE = 20_000


def rewrite(file: YamlFile, document: Document, edits: Sequence[Edit], root: FieldPath = ()) -> Patch:
    """Raises `EditError` unless the patched document reads exactly as the edited data.

    The edits' paths start at `root`. A value that is reached through an alias is edited at its anchor.
    """
    style = Style.of(file.text[document.start : min(document.end, document.start + _STYLE_SAMPLE)])
    start, end = file.offset_of(file.line_of(document.start)), document.end
    marker = file.text[end : end + 3]  # Its `---` or `...`, which an edit must not run into.
    if not all(edge == len(file.text) or _starts_line(file, edge) for edge in (document.start, end)):
        raise EditError("the document shares a line with another, as it may after a lone carriage return")
    if root and isinstance(root[-1], int) and not document.has_anchors and all(edit.field for edit in edits):
        # Reading a whole `List` again for each of its items would take quadratic time.
        item = reduce(document.child, root, document.data)
        document = document._replace(data=item)
        marker = ""
        lines = file.location(item.start, item.end)
        start, end = (item.start, item.end) if item.flow else map(file.offset_of, (lines.line, lines.end_line + 1))
    else:
        edits = [edit._replace(field=(*root, *edit.field)) for edit in edits]
    wanted = apply_edits(document.data, edits)
    if wanted is None:
        return file.patch([Splice(start, end, "")])
    if not isinstance(document.data, Map | Seq) or not _same_sort(document.data, wanted):
        raise EditError("a document cannot change its type")
    writer = _Writer(file, document, style._replace(has_final_newline=file.text.endswith("\n")))
    writer.collection(document.data, wanted)
    splices = sorted(dict.fromkeys(writer.splices), key=lambda splice: splice[:2])
    if not splices or any(one.end > other.start for one, other in pairwise(splices)):
        raise EditError("the edits change nothing, or contradict each other")
    result = file.parse_draft(file.spliced(splices, start, max(end, splices[-1].end)) + marker).documents
    if len(result) != 1 or len(result[0].duplicates) > len(document.duplicates):
        raise EditError("the result is not the same valid document")
    # A list item's first line holds its dash.
    if not any(writer.reads_as(it, result[0].data) for it in ((wanted, [wanted]) if root else (wanted,))):
        raise EditError("the result does not hold the edited values")
    return file.patch(splices)


def _starts_line(file: YamlFile, offset: int) -> bool:
    return not file.text[file.offset_of(file.line_of(offset)) : offset].strip()


def _same_sort(old: Any, new: Any) -> bool:
    return (isinstance(old, dict) and isinstance(new, dict)) or (isinstance(old, list) and isinstance(new, list))


def _same_scalar(old: Any, new: Any) -> bool:
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


class _Writer:
    """Compares the old data with the edited data, which shares all that did not change."""

    def __init__(self, file: YamlFile, document: Document, style: Style) -> None:
        self.file = file
        self.document = document
        self.style = style
        self.splices: list[Splice] = []
        self.edited: set[int] = set()  # The ids of the collections whose text changes.

    def reads_as(self, wanted: Any, read: Any) -> bool:
        if wanted is read:
            return True
        owners = (wanted.merged or {}).values() if isinstance(wanted, Map) else ()
        if self.document.has_anchors and any(id(node) in self.edited for node in (wanted, *owners)):
            return True  # Another use of an edited anchor.
        if not _same_sort(wanted, read):
            return _same_scalar(wanted, read)
        if isinstance(wanted, dict):
            return wanted.keys() == read.keys() and all(self.reads_as(wanted[key], read[key]) for key in wanted)
        return len(wanted) == len(read) and all(map(self.reads_as, wanted, read))

    def collection(self, old: Map | Seq, new: Any) -> None:
        self.edited.add(id(old))
        layout = Layout(self.file, self.style, old)
        if not layout.entries or not new:
            anchor = _ANCHOR.match(self.file.text, old.start)
            self.splices.append(Splice(old.start, old.end, (f"{anchor[1]} " if anchor else "") + self.style.flow(new)))
        elif isinstance(old, Map):
            self._mapping(layout, old, self._through_merges(old, new))
        else:
            self._sequence(layout, old, new)

    def _through_merges(self, old: Map, new: dict[str, Any]) -> dict[str, Any]:
        """Edits the keys that came by `<<` where they are written, and returns what is left to do here."""
        merged = old.merged or {}
        changed = {key: owner for key, owner in merged.items() if key not in new or new[key] is not old[key]}
        for owner in {id(owner): owner for owner in changed.values()}.values():
            keys = {key for key in changed if changed[key] is owner}
            self.collection(
                owner, {k: new[k] if k in keys else v for k, v in owner.items() if k not in keys or k in new}
            )
        return {key: value for key, value in new.items() if key not in merged}

    def _mapping(self, layout: Layout, old: Map, new: dict[str, Any]) -> None:
        added = {key: value for key, value in new.items() if key not in old}
        removed = []
        for entry in layout.entries:
            key = str(entry.step)
            if key in new:
                self._value(layout, entry, old, new[key])
            elif key in old:
                renamed = next((name for name, value in added.items() if value is old[key]), None)
                if renamed is None:
                    removed.append(entry)
                else:
                    self.splices.append(Splice(entry.start, self._key_end(entry), self.style.flow(renamed)))
                    del added[renamed]
        keys = [str(entry.step) for entry in layout.entries]
        if removed or len(added) != 1 or len(keys) < 2 or keys != sorted(keys):
            self._exchange(layout, removed, list(added.items()), layout.entries[-1])
        else:
            # Generated files sort their keys.
            before = [entry for entry in layout.entries if str(entry.step) < next(iter(added))]
            self._exchange(layout, [], list(added.items()), before[-1] if before else None)

    def _sequence(self, layout: Layout, old: Seq, new: list[Any]) -> None:
        def marks(items: list[Any]) -> list[object]:
            return [id(item) if isinstance(item, dict | list) else repr(item) for item in items]

        removed: list[Entry] = []
        for _, start, end, new_start, new_end in SequenceMatcher(None, marks(old), marks(new)).get_opcodes():
            entries, items = layout.entries[start:end], new[new_start:new_end]
            for entry, item in zip(entries, items, strict=False):
                self._value(layout, entry, old, item)
            removed += entries[len(items) :]
            after = layout.entries[end - 1] if end else None
            self._exchange(layout, [], [(None, item) for item in items[len(entries) :]], after)
        self._exchange(layout, removed, [], None)

    def _exchange(self, layout: Layout, removed: list[Entry], added: list[NewEntry], after: Entry | None) -> None:
        if removed and added:
            self.splices.append(layout.replace(removed[0], added))
            removed = removed[1:]
        elif added:
            self.splices += (
                layout.insert_after(after, added) if after else [layout.insert_before(layout.entries[0], added)]
            )
        if len(removed) == len(layout.entries):
            raise EditError("nothing would be left of a collection")
        if removed:
            self.splices += layout.delete(removed)

    def _value(self, layout: Layout, entry: Entry, holder: Any, new: Any) -> None:
        old = holder[entry.step]
        _, start, end = holder.spans[entry.step]
        text = self.file.text
        if new is old or (not _same_sort(old, new) and _same_scalar(old, new)) or (not old and old == new != 0):
            return
        is_shared = bool(old) and text.startswith(("&", "*"), start)  # An empty one may be shared for any purpose.
        if _same_sort(old, new) and ((old and new) or is_shared or (old.flow and (layout.flow or not new))):
            self.collection(self.document.child(holder, entry.step), new)
        elif (
            not isinstance(old, dict | list)
            and not isinstance(new, dict | list)
            and text[start:end].strip(" ")[:1] not in "|>"
        ):
            start = anchor.end() if (anchor := _ANCHOR.match(text, start, end)) else start
            self.splices.append(Splice(start, end, self.style.scalar(new, text[start], layout.flow)))
        else:
            key = entry.step if isinstance(entry.step, str) else None
            self.splices.append(layout.replace(entry, [(key, new)], self._comment(layout, entry)))

    def _comment(self, layout: Layout, entry: Entry) -> str:
        """The comment that ends an entry's first line in a block."""
        if layout.flow:
            return ""
        if self.file.line_of(entry.start) == self.file.line_of(entry.end):
            return self.file.text[entry.end : layout.line_end(entry.end)]
        found = isinstance(entry.step, str) and _COLON_AND_COMMENT.match(self.file.text, self._key_end(entry))
        return (found and found[1]) or ""

    def _key_end(self, entry: Entry) -> int:
        key = _KEY.match(self.file.text, entry.start)
        if not key:
            raise EditError("cannot find the end of a key")
        return key.end()
