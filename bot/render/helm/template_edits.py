"""Carries out edits to a rendered object in the text of its templates."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bot.render.helm.entry import Entry
from bot.render.helm.outline import Outline
from bot.render.helm.setups import RELEASE_NAME
from bot.render.helm.template import SILENT
from bot.render.helm.walking import scalars, shared_steps
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.edits import Add, Edit, EditError, Remove, Set, apply_edits
from rules.lib.yaml.emit import Style, indented
from rules.lib.yaml.fields import FieldPath, dig, list_at
from rules.lib.yaml.rewrite import rewrite
from rules.lib.yaml.text import Patch, Splice

_VERBATIM = lazy_pattern(r"""(["']?)manifestReviewVerbatim(\d+)\1""")


class TemplateEditor:
    """Raises `EditError` for whatever it cannot write without changing more than was asked."""

    def __init__(self, outline: Outline, all_edits: Sequence[Edit]) -> None:
        self._outline = outline
        self._removed = [edit.field for edit in all_edits if isinstance(edit, Remove)]
        self._splices: defaultdict[SourceFile, list[Splice]] = defaultdict(list)
        self._verbatim: list[str] = []
        self._written: dict[tuple[SourceFile, int], Any] = {}

    def patch(self, edits: Sequence[Edit]) -> Patch:
        in_snippets: defaultdict[FieldPath, list[Edit]] = defaultdict(list)
        insertions: defaultdict[FieldPath, list[Edit]] = defaultdict(list)
        for edit in self._without_renames(edits):
            if not isinstance(edit, Remove):
                edit = edit._replace(value=self._as_source(edit.value, edit.field))
            present = self._outline.present(edit.field)
            literal = self._outline.literal(present)
            if isinstance(edit, Remove) and present != edit.field:
                continue
            if literal and not (isinstance(edit, Remove) and literal[0] == edit.field):
                in_snippets[literal[0]].append(edit._replace(field=edit.field[len(literal[0]) :]))
            elif isinstance(edit, Remove):
                self._remove(edit.field)
            elif present != edit.field:
                insertions[present].append(edit._replace(field=edit.field[len(present) :]))
            elif isinstance(edit, Add):
                self._append(edit.field, edit.value)
            else:
                self._replace(edit.field, edit.value)
        for field, own in in_snippets.items():
            if self._is_first_pass(field, own):
                self._rewrite(field, own)
        for field, own in insertions.items():
            if self._is_first_pass(field or ("kind",), own):
                self._insert(field, apply_edits({}, own))
        return tuple(line_edit for file, splices in self._splices.items() for line_edit in file.patch(splices))

    def _entry(self, field: FieldPath) -> Entry:
        entry = self._outline.entry(field)
        if entry is None or entry.packed_at:
            raise EditError("it is not written in a template of the repository")
        return entry

    def _is_first_pass(self, field: FieldPath, edits: list[Edit]) -> bool:
        """A loop prints the same lines several times. They are edited once, and only if all passes agree."""
        entry = self._entry(field)
        earlier = self._written.setdefault((entry.file, entry.start), edits)
        if earlier != edits:
            raise EditError("the passes of a loop need different edits")
        return earlier is edits

    def _splice(self, file: SourceFile, start: int, end: int, text: str) -> None:
        text = _VERBATIM.sub(lambda token: self._verbatim[int(token[2])], text)
        splice, others = Splice(start, end, text), self._splices[file]
        if splice not in others:
            if any(other.start < end and start < other.end for other in others):
                raise EditError("two edits change the same text")
            others.append(splice)

    def _without_renames(self, edits: Sequence[Edit]) -> list[Edit]:
        """A value that only gets another key keeps its actions."""
        left = list(edits)
        for edit in (
            edit for edit in edits if isinstance(edit, Set) and self._outline.present(edit.field) != edit.field
        ):
            for old in self._removed:
                is_same = old[:-1] == edit.field[:-1] and dig(self._outline.data, *old) is edit.value
                if is_same and Remove(old) in left and edit in left and not self._outline.literal(old[:-1]):
                    entry = self._entry(old)
                    start = entry.file.text.index(str(old[-1]), entry.start)
                    self._splice(entry.file, start, start + len(str(old[-1])), str(edit.field[-1]))
                    left = [other for other in left if other is not edit and other != Remove(old)]
        return left

    def _as_source(self, value: Any, field: FieldPath) -> Any:
        """The value with a token for each scalar that is to be written as an action."""
        if isinstance(value, dict):
            return {key: self._as_source(child, field) for key, child in value.items()}
        if isinstance(value, list):
            return [self._as_source(child, field) for child in value]
        text = self._expression_for(value, field) or value
        if not isinstance(text, str):
            return value
        text = text.replace(RELEASE_NAMESPACE, "{{ .Release.Namespace }}")
        if RELEASE_NAME in text:
            raise EditError("the value holds the release's name, which is not known")
        if "{{" not in text:
            return value
        self._verbatim.append(text)
        return f"manifestReviewVerbatim{self._verbatim.index(text)}"

    def _expression_for(self, scalar: Any, target: FieldPath) -> str | None:
        """A computed value that moves takes its action along: what it printed this once must not be frozen."""
        data = self._outline.data
        removed = (found for field in self._removed for found in scalars(dig(data, *field), field))
        alike = [(field, old) for field, old in removed if str(old).lower() == str(scalar).lower()]
        if not alike or isinstance(scalar, bool):
            return None
        field, old = max(alike, key=lambda found: shared_steps(found[0], target))
        if self._outline.literal(field):
            return None
        entry = self._entry(field)
        if old != scalar or entry.end_line > entry.line or not all(each.prints for each in entry.actions):
            raise EditError("a computed value would be frozen")
        return entry.file.text[slice(*entry.value_span)]

    def _rewrite(self, field: FieldPath, edits: list[Edit]) -> None:
        entry = self._entry(field)
        snippet = entry.snippet
        assert snippet
        root = 0 if entry.is_item else field[-1]
        rooted = [edit._replace(field=(root, *edit.field)) for edit in edits]
        for line_edit in rewrite(snippet, snippet.documents[0], rooted):
            start, end = entry.file.offset_of(line_edit.line), entry.file.offset_of(line_edit.end_line + 1)
            # In the snippet, spaces stand for what comes before the entry on its line.
            kept = entry.start - start if line_edit.line == entry.line else 0
            self._splice(entry.file, start + kept, end, line_edit.text[kept:])

    def _remove(self, field: FieldPath) -> None:
        entry = self._entry(field)
        file, template = entry.file, entry.template
        if not entry.is_whole:
            raise EditError("its lines open or close a block")
        if not entry.is_item and entry.item:
            # The next key moves up to the dash.
            following = next(
                (key for key in self._outline.children(field[:-1]) if key.line == entry.end_line + 1), None
            )
            if following is None or following.file is not file or following.scope is not entry.scope:
                raise EditError("nothing can take its place after the dash")
            self._splice(file, entry.start, following.start, "")
            return
        first, last = entry.line, entry.end_line
        holder = self._outline.entry(field[:-1])
        # A condition that is left with nothing in it goes too, and so does a key that is.
        if entry.scope.parent and len(entry.scope.heads) == 1 and not entry.scope.defined_name:
            opens, closes = file.line_of(entry.scope.heads[0].start), file.line_of(entry.scope.end)
            is_alone = all(
                len(template.actions_in(file.offset_of(n), file.offset_of(n + 1))) == 1 for n in (opens, closes)
            )
            is_bare = not (template.masked_line(opens) + template.masked_line(closes)).strip(f" {SILENT}")
            if (opens, closes) == (first - 1, last + 1) and is_alone and is_bare:
                first, last = opens, closes
        if holder and holder.file is file and (holder.line, holder.end_line) == (first - 1, last):
            first = first if holder.is_item or holder.item or not holder.is_whole else holder.line
        self._splice(file, file.offset_of(first), file.offset_of(last + 1), "")

    def _replace(self, field: FieldPath, value: Any) -> None:
        entry = self._entry(field)
        if isinstance(value, str) and (spelled := self._outline.in_helper(field)):
            self._splice(*spelled, value)
            return
        # Only an action that prints nothing is replaced: any other lets users choose the value.
        if dig(self._outline.data, *field) or entry.end_line > entry.line or isinstance(value, dict | list):
            raise EditError("the value is computed")
        start, end = entry.value_span
        self._splice(entry.file, start, end, " " * (start == end) + Style().scalar(value))

    def _append(self, field: FieldPath, value: Any) -> None:
        entry = self._entry(field)
        if last := self._end_of_helper(field, entry):
            self._write_lines(last, last.end_line, last.column, self._style(last).block_entry(None, value))
            return
        column = min((indentation for _, indentation in entry.lines_below()), default=None)
        if column is None or not entry.is_whole:
            raise EditError("the list is computed whole")
        self._write_lines(entry, entry.end_line, column, self._style(entry).block_entry(None, value))

    def _end_of_helper(self, field: FieldPath, holder: Entry) -> Entry | None:
        """The last item of a list that one helper writes whole. Other branches may include that helper too."""
        items = [self._outline.entry((*field, index)) for index in range(len(list_at(self._outline.data, *field)))]
        helpers = {item and not item.packed_at and item.scope.defined_name for item in items}
        last = items[-1] if len(helpers) == 1 and all(helpers) and holder.scope.defined_name not in helpers else None
        is_plain = last and last.is_whole and len(list(last.scope.chain())) == 1
        return last if last and is_plain and last.file.offset_of(last.end_line + 1) <= last.scope.end else None

    def _insert(self, field: FieldPath, mapping: dict[str, Any]) -> None:
        """Next to a key that is always there, so that no condition takes the new keys with it."""
        holder = self._outline.entry(field or ("kind",))
        if holder is None or holder.packed_at:
            raise EditError("it is not written in a template of the repository")
        lines = [line for item in mapping.items() for line in self._style(holder).block_entry(*item)]
        steady = [key for key in self._outline.children(field) if key.file is holder.file and key.scope is holder.scope]
        scalars = [key for key in steady if key.end_line == key.line and key.is_whole and key.has_inline_value]
        if scalars:
            self._write_lines(holder, scalars[-1].line, scalars[-1].column, lines)
        elif holder.is_item and steady and steady[0].is_whole:
            self._write_lines(holder, steady[0].end_line, steady[0].column, lines)
        elif field and not holder.is_item and not holder.has_inline_value:
            below = (indentation for _, indentation in holder.lines_below())
            self._write_lines(holder, holder.line, min(below, default=holder.column + 2), lines)
        else:
            raise EditError("there is no line to put it after")

    def _style(self, entry: Entry) -> Style:
        return Style.of(entry.template.masked[:20_000])._replace(is_json=False)

    def _write_lines(self, entry: Entry, after: int, column: int, lines: list[str]) -> None:
        file = entry.file
        text = "".join(line + file.newline for line in indented(lines, column))
        if not file.lines(after).endswith("\n"):
            text = file.newline + text.removesuffix(file.newline)
        self._splice(file, file.offset_of(after + 1), file.offset_of(after + 1), text)
