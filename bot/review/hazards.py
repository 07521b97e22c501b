"""What the place of a patch adds to its rule's judgement. Decided here once, for all rules."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from bot.review.occurrence import Occurrence
from rules.engine.generated import generator_of_file
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Conditional, Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Patch

_SOPS_MAC = r"""\bmac["']?\s*:\s*["']?ENC\["""
_INVENTED = "invented"  # With such values, an object has the findings that are told for it without them.


def breaks_a_signature(snapshot: Snapshot, patch: Patch) -> bool:
    """SOPS refuses to decrypt a file in which any value was changed without it."""
    files = snapshot.repository.files({edit.path for edit in patch})
    return any(file.holds("ENC[") and re.search(_SOPS_MAC, file.text) for file in files)


def edits_of(findings: Iterable[Occurrence]) -> dict[Resource, list[Edit]]:
    edits: defaultdict[Resource, list[Edit]] = defaultdict(list)
    for occurrence in findings:
        for resource, own in occurrence.edits.items():
            edits[resource] += [edit for edit in own if edit not in edits[resource]]
    return edits


def conditions_of_place(snapshot: Snapshot, edits: dict[Resource, list[Edit]], patch: Patch) -> Iterator[str]:
    paths = sorted({edit.path for edit in patch})
    for path in paths:
        generator = generator_of_file(snapshot, path, edits)
        if generator and not any(other.startswith(generator.source) and other != path for other in paths):
            source = code(generator.source) if generator.source.endswith("/") else generator.source
            writer = code(generator.command) if generator.command else "its generator"
            yield f"Only if the change is also made in {source}, or {writer} undoes it."
    for resource, own in edits.items():
        if isinstance(resource.origin, Conditional):
            yield from resource.origin.conditions(own, patch)


class Bystanders:
    """Objects that a patch reaches through a shared anchor, base or value, where no rule called that safe."""

    def __init__(self, snapshot: Snapshot, introduced: Iterable[Occurrence]) -> None:
        self._unpatched = dict(_objects(snapshot))
        self._vouched: defaultdict[Hashable, list[FieldPath]] = defaultdict(list)
        self._kinds = set[str]()
        for occurrence in introduced:
            if occurrence.finding.fix and not occurrence.finding.fix.condition:
                for resource, edits in occurrence.edits.items():
                    self._vouched[_key(snapshot.unit_of(resource), resource)] += map(_reach, edits)
                    self._vouched[_INVENTED, _key(None, resource)] += map(_reach, edits)
                    self._kinds.add(resource.kind)

    def changed_in(self, patched: Snapshot, meant: dict[Resource, list[Edit]]) -> list[tuple[Unit, Resource]]:
        """`meant` are further edits to pass over: those of unsafe patches that were tried at the same time."""
        # A unit that only the patch touches is as the old tree has it.
        unpatched = dict(_objects(patched.before) if patched.before else ()) | self._unpatched
        also: defaultdict[Hashable, list[FieldPath]] = defaultdict(list)
        for resource, edits in meant.items():
            also[_key(None, resource)] += map(_reach, edits)
        changed = []
        for unit in patched.units:
            for resource in unit.resources:
                key, anywhere = _key(unit, resource), _key(None, resource)
                old = unpatched.get(key)
                if old is None or not (resource.kind in self._kinds or any(pods_in(resource))):
                    continue
                allowed = [*self._vouched[key], *self._vouched[anywhere], *also[anywhere]]
                allowed += self._vouched[_INVENTED, anywhere] if unit.invented else []
                if any(not _is_among(field, allowed) for field in _differences(old.data, resource.data)):
                    changed.append((unit, resource))
        return changed


def shared_with(unit: Unit, resource: Resource) -> str:
    built = (
        f" as {code(unit.variant or unit.path or '.')} builds it"
        if unit.kind == "kustomization" or unit.variant
        else ""
    )
    return f"Only if all that these lines reach can take the change: they also change {named(resource)}{built}."


def _objects(snapshot: Snapshot) -> Iterator[tuple[Hashable, Resource]]:
    return ((_key(unit, resource), resource) for unit in snapshot.units for resource in unit.resources)


def _key(unit: Unit | None, resource: Resource) -> Hashable:
    return resource.path, resource.identity, unit and (unit.key, resource.name, resource.namespace)


def _reach(edit: Edit) -> FieldPath:
    """Removing an item moves those after it."""
    is_item = isinstance(edit, Remove) and edit.field and isinstance(edit.field[-1], int)
    return edit.field[:-1] if is_item else edit.field


def _is_among(field: FieldPath, allowed: list[FieldPath]) -> bool:
    # Checksums and random values in annotations differ from render to render.
    return "annotations" in field or any(field[: len(other)] == other for other in allowed)


def _differences(old: Any, new: Any, field: FieldPath = ()) -> Iterator[FieldPath]:
    """The innermost fields that differ. An empty mapping is the same as none."""
    if old is new or old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), (*field, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*field, index))
    else:
        yield field
