"""Maps a field of a built object back to the base, patch or setting that caused it, and edits that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.layout import Layout, Placed
from bot.render.kustomize.patches import Candidate, Selector
from bot.render.kustomize.replay import Replayed, replay
from bot.render.kustomize.traced import MERGE_KEYS, Traced, identity
from rules.lib.kube.located import EACH, Located, documents_of
from rules.lib.kube.resource import Origin
from rules.lib.yaml.edits import Edit, Remove, Set, apply_edits
from rules.lib.yaml.fields import FieldPath, dig, has_child
from rules.lib.yaml.text import Location, Patch

# Edits, each to the document that its origin stands for.
Plan = list[tuple[Origin, Edit]]


class _Found(NamedTuple):
    node: Traced  # The deepest one on the way to a field.
    rest: FieldPath

    @property
    def deleted_by(self) -> Located | None:
        return self.node.removed.get(str(self.rest[0])) if self.rest else None


class Overlaid:
    """The origin of an object that went through kustomizations. Nothing is traced until it is asked."""

    def __init__(self, data: dict[str, Any], placed: Placed, layout: Layout) -> None:
        self._data = data
        self._placed = placed
        self._layout = layout

    def locate(self, field: FieldPath) -> Location:
        found = self._find(field)
        if setting := self._setting(field, found):
            return setting.location
        return (found.deleted_by or found.node.located).location

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        # A value that moves must be the source's own object, for its key to be renamed in place.
        moved = {id(dig(self._data, *e.field)): self._find(e.field) for e in edits if isinstance(e, Remove)}
        options = []
        for edit in edits:
            if isinstance(edit, Set) and (source := moved.get(id(edit.value))) and not source.rest:
                edit = edit._replace(value=source.node.located.value) if source.node.value == edit.value else edit
            options.append(list(_plans(edit, self._find(edit.field))))
        if options and all(options):
            for rank in range(max(map(len, options))):
                yield from _carried_out([step for plans in options for step in plans[min(rank, len(plans) - 1)]])

    @cached_property
    def _replayed(self) -> Replayed:
        return replay(self._placed, self._layout)

    def _find(self, field: FieldPath) -> _Found:
        node, built = self._replayed.root, self._data
        for depth, step in enumerate(field):
            child = node.at(step) if isinstance(step, str) else _item(node, built, step, field[depth - 1])
            if child is None:
                return _Found(node, field[depth:])
            node, built = child, dig(built, step)
        return _Found(node, ())

    def _setting(self, field: FieldPath, found: _Found) -> Located | None:
        """The entry of `replacements`, `images` or `replicas` behind a value that no patch or base explains."""
        value = dig(self._data, *field)
        if value is None or isinstance(value, dict | list) or (not found.rest and found.node.value == value):
            return None
        candidate = self._replayed.candidate
        for layer in reversed(self._placed.layers):
            for path in _replaced_paths(layer, candidate):
                if path.value.rstrip("]").endswith(str(field[-1])):
                    return path
            for entry in layer.root.select("images", EACH) if field[-1] == "image" else ():
                if _repository(str(value)) == (entry.string("newName") or entry.string("name")):
                    return entry
            for entry in layer.root.select("replicas", EACH) if field == ("spec", "replicas") else ():
                if entry.string("name") in candidate.names:
                    return entry
        return None


def _replaced_paths(layer: Kustomization, candidate: Candidate) -> Iterator[Located]:
    """The `fieldPaths` that replacements write in an object. A file may hold one replacement or a list."""
    replacements = list(layer.root.select("replacements", EACH))
    for file in layer.workspace.files(reference.target for reference in layer.targets("data")):
        for document in documents_of(file) if "fieldPaths" in file.text else ():
            replacements += [document, *document.select(EACH)]
    for target in (located for replacement in replacements for located in replacement.select("targets", EACH)):
        if any(Selector.of(selector).selects(candidate) for selector in target.select("select")):
            yield from target.strings("fieldPaths", EACH)


def _repository(image: str) -> str:
    folder, slash, name = image.partition("@")[0].rpartition("/")
    return folder + slash + name.partition(":")[0]


def _item(node: Traced, built: Any, index: int, list_name: str | int) -> Traced | None:
    """The traced item that became a built one: by its merge key, else by its place."""
    items = node.children
    if not isinstance(items, list) or not has_child(built, index):
        return None
    if keys := MERGE_KEYS.get(list_name):
        wanted = identity(built[index], keys)
        for item in (*items[index : index + 1], *items):
            if identity(item.value, keys) == wanted:
                return item
    return items[index] if len(items) == len(built) else None


def _plans(edit: Edit, found: _Found) -> Iterator[Plan]:
    """The ways to make one edit in the sources, best first."""
    node, rest = found
    if isinstance(edit, Remove):
        yield from _removals(node) if not rest else [[]]
    elif cause := found.deleted_by:
        # Undoing the deletion may bring back what is wanted.
        yield [(cause.origin, Remove(cause.field))]
        if cause.value is None and all(isinstance(step, str) for step in rest):
            yield [(cause.origin, Set(cause.field, apply_edits(None, [edit._replace(field=rest[1:])])))]
    elif not node.is_setting:
        for located in (node.located, *(node.merged[-1:] if rest else ())):
            yield [(located.origin, edit._replace(field=(*located.field, *rest)))]


def _removals(node: Traced) -> Iterator[Plan]:
    """First the value alone, then with each value that would show through it."""
    plan: Plan = []
    layer: Traced | None = node
    while layer and not layer.is_setting:
        places = {
            (id(located.origin), located.field): located
            for located in (layer.operation or layer.located, *layer.merged)
        }
        plan = plan + [(located.origin, Remove(located.field)) for located in places.values()]
        yield plan
        layer = layer.hidden


def _carried_out(plan: Plan) -> Iterator[Patch]:
    origins = {id(origin): origin for origin, _ in plan}
    edits: dict[int, list[Edit]] = defaultdict(list)
    for origin, edit in plan:
        if edit not in edits[id(origin)]:
            edits[id(origin)].append(edit)
    parts = [next(origin.patches(edits[key]), ()) for key, origin in origins.items()]
    patch = sorted(line_edit for part in parts for line_edit in part)
    if parts and all(parts) and not any(a.path == b.path and a.end_line >= b.line for a, b in pairwise(patch)):
        yield tuple(patch)
