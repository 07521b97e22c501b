"""Finds versions of one CRD that differ although nothing converts between them."""

import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from rules.crd.compare.breaks import Break, api_name
from rules.crd.compare.consequence import is_deprecated, is_status
from rules.engine.finding import Finding
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.crd_diff.descriptions import says_deprecated
from rules.lib.crd_diff.difference import Pair, listed
from rules.lib.crd_diff.divergence import drifts_no_further
from rules.lib.crd_diff.schemas import children, is_equal
from rules.lib.crd_diff.witness.verdict import Judge
from rules.lib.quoting import code
from rules.lib.severity import Witness
from rules.lib.solver.assignment import SELF
from rules.lib.solver.shape import EMPTIED, Shape
from rules.lib.yaml.fields import FieldPath, mapping_at

_ADVICE = "Give both versions the same fields, or add a conversion webhook."
_FEWEST_GAPS_IF_FROZEN = 2  # One may be a slip.


class Gap(NamedTuple):
    """A field of `source` that does not survive in `target`."""

    source: str
    target: str
    is_stored: bool  # The target is the storage version.
    label: str
    is_retyped: bool


class Place(NamedTuple):
    field: FieldPath  # In the CRD.
    path: FieldPath  # In an assignment.


def incompatibilities(
    old: Definition | None,
    new: Definition,
    converts: Callable[[Definition], bool],
    told: Collection[tuple[str, str]],
    has_conversion_code: Callable[[], bool],
) -> Iterator[Break]:
    """`converts` looks for a webhook in the repository. `told` holds the version and field of other breaks."""
    was_stored = old.storage.name if old and old.storage else ""
    if new.has_webhook or not any(_gaps(new, was_stored)) or converts(new):
        return
    unconverted = old if old and not converts(old) else None
    if unconverted and drifts_no_further(unconverted, new):
        return
    gaps, known = dict(_gaps(new, was_stored)), dict(_gaps(unconverted, was_stored) if unconverted else ())
    groups: defaultdict[tuple[str, str, bool, bool], list[Gap]] = defaultdict(list)
    for gap in gaps:
        # What was lost at once, and now only at a write through the other version, is no worse off.
        is_known = gap in known or gap._replace(is_stored=True) in known
        if not is_known and (gap.target, gap.label) not in told:
            groups[gap.source, gap.target, gap.is_stored, gap.is_retyped].append(gap)
    for (source, target, is_stored, is_retyped), members in groups.items():
        if not (is_stored or is_retyped) and (target, source, True, False) in groups:
            continue  # Told with what is lost the other way, as for a renamed field.
        first = members[0]
        added = [new.version(name) for name in (target, source) if old and not old.version(name)]
        field = (*added[0].field, "name") if added and added[0] else gaps[first].field
        finding = Finding(new.resource, field, _message(new, members), advice=_ADVICE)
        if is_stored and not is_retyped and (erased := groups.get((target, source, False, False))):
            finding.message += f" A write through {code(source)} also erases {listed([gap.label for gap in erased])}."
        # Where versions differed all along, something outside these files probably converts them.
        is_flipped = new.storage is not None and new.storage.name != was_stored
        if not is_stored or not old or (known and (not is_flipped or has_conversion_code())):
            finding.severity = "warning"
        if all(is_status(gap.label) for gap in members):
            finding.severity = "warning"
        if is_stored and all(_ends_as_planned(new, gap, gaps[gap]) for gap in members):
            finding.severity = "notice"
        if not (is_stored or is_retyped) and _is_frozen(first, known):
            finding.message += f" {code(target)} lagged behind before, and seems to get no new fields."
            finding.severity = "notice"
        if old and is_stored and not is_retyped:
            finding.witness = _witness(old, new, source, gaps[first].path, converts)
        aspect = f"{source} to {target}"
        yield Break("crd/versions-incompatible", source, first.label, aspect, finding)


def _is_frozen(gap: Gap, known: Collection[Gap]) -> bool:
    """Writes through a version that lacks several fields already erase data, and one more field is no news."""
    return sum(it._replace(label=gap.label) == gap for it in known) >= _FEWEST_GAPS_IF_FROZEN


def _ends_as_planned(definition: Definition, gap: Gap, place: Place) -> bool:
    """A deprecated status field of a deprecated version, which the next version leaves out."""
    version, schema = definition.version(gap.source), mapping_at(definition.resource.data, *place.field)
    is_announced = version is not None and is_deprecated(definition, version)
    return is_announced and is_status(gap.label) and says_deprecated(schema, gap.label.rpartition(".")[2])


def _witness(
    old: Definition, new: Definition, version: str, path: FieldPath, converts: Callable[[Definition], bool]
) -> Witness | None:
    """Only a version that the old CRD serves can show it."""
    before, after = old.version(version), new.version(version)
    if not (before and after):
        return None
    root = Shape.of(old, before)
    loss = Pair(root, root, path).change("versions-incompatible", "", lambda assignment, ref: True, (), "")
    verdict = Judge(old, new, converts).verdict(loss._replace(effect="pruned"), before, after, root)
    return verdict.witness if verdict else None


def _message(definition: Definition, gaps: list[Gap]) -> str:
    first, fields = gaps[0], listed([gap.label for gap in gaps])
    source, target = api_name(definition, first.source), code(first.target)
    if first.is_retyped:
        effect = "clients of one version cannot read what those of the other write"
        return f"{source} and {target} differ in the type of {fields}, and no webhook converts them, so {effect}."
    if first.is_stored:
        target, effect = f"the storage version {target}", "the values are accepted and silently lost"
    else:
        effect = f"any write through {target} erases the stored values"
    return f"{source} has {fields}, which {target} lacks, and no webhook converts them, so {effect}."


def _gaps(definition: Definition, was_stored: str) -> Iterator[tuple[Gap, Place]]:
    """Each with where its field is declared. Everything passes through the storage version."""
    storage = definition.storage
    for version in definition.versions:
        if storage and not version.storage and version.schema and storage.schema:
            is_written, retyped = version.served or version.name == was_stored, set()
            for gap, place in _lost(definition, version, storage) if is_written else ():
                if gap.is_retyped:
                    retyped.add(gap.label)
                yield gap, place
            if version.served and not is_deprecated(definition, version):  # That one is frozen, and gets no new field.
                yield from (found for found in _lost(definition, storage, version) if found[0].label not in retyped)


def _lost(definition: Definition, source: Version, target: Version) -> Iterator[tuple[Gap, Place]]:
    pair = Pair(Shape.of(definition, source), Shape.of(definition, target), (SELF,))
    for label, is_retyped, place in _differences(pair):
        yield Gap(source.name, target.name, target.storage, label, is_retyped), place


def _differences(pair: Pair) -> Iterator[tuple[str, bool, Place]]:
    source, target = pair.old, pair.new
    if is_equal(source, target) or not source.field:
        return
    if set(source.kinds) - set(target.kinds) - {"null"}:
        yield pair.label, True, Place(source.field, pair.at)
        return
    if "object" in source.kinds and not target.entries:
        for name in source.properties:
            if name not in target.properties:
                yield pair.label_of(name), False, Place((*source.field, "properties", name), (*pair.at, name))
        if source.entries:
            yield pair.label_of("*"), False, Place(source.field, (*pair.at, 0))
    if "object" in source.kinds and target.entries is EMPTIED and _keeps_objects(source.entries):
        yield pair.label_of("*.*"), False, Place(source.field, (*pair.at, 0, 0))
    for child in children(pair, operator.eq):
        yield from _differences(child)


def _keeps_objects(values: Shape | None) -> bool:
    """Declared fields aside, which are compared one by one."""
    return values is not None and not values.field and values.entries is not None
