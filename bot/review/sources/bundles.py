"""Carries a finding in a bundle or an installer, and its patch, over to the file in `config/` that it is built from."""

from collections.abc import Iterator, Mapping, Sequence

from bot.review.occurrence import Occurrence, Source
from rules.engine.bundles import CSV
from rules.engine.generated import Generator
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import CSV_INSTALL
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove
from rules.lib.yaml.fields import FieldPath, dig, list_at, string_at

_DEPLOYMENTS = (*CSV_INSTALL, "deployments")


def with_config_sources(findings: Sequence[Occurrence], generated: Mapping[Occurrence, Generator]) -> None:
    """A source that has the finding too gets its own patch."""
    reported = {(it.rule.id, it.path) for it in findings}
    for it, generator in generated.items():
        it.source = _in_base_csv(it, generator, reported)
        fix, resource = it.finding.fix, it.resource
        if not (fix and resource and generator.source.endswith("/") and list(it.edits) == [resource]):
            continue
        edits = it.edits[resource]
        found = list(_counterparts(it, resource, edits, generator.source))
        if len(found) == 1 and (it.rule.id, found[0][0].path) not in reported:
            ((source, own),) = found
            built = f"Only if {code(generator.command)} builds this from {code(source.path)}, which is patched too."
            it.finding = it.finding.but(
                fix=fix._replace(edits={resource: edits, source: own}, condition=f"{fix.condition} {built}".strip())
            )


def _in_base_csv(occurrence: Occurrence, generator: Generator, reported: set[tuple[str, str]]) -> Source | None:
    """Where the change writes the faulty value into the CSV from which the bundle's is made."""
    snapshot, built, field = occurrence.snapshot, occurrence.resource, occurrence.finding.field
    if not (built and built.kind == CSV and field and generator.source.endswith("/")) or field[:2] == CSV_INSTALL[:2]:
        return None
    paths = (it for it in snapshot.touched if it.startswith(generator.source) and "clusterserviceversion" in it)
    for path in sorted(paths) if occurrence.finding.side == "head" else ():
        now, before = (_csvs_at(side, path) for side in (snapshot, snapshot.before))
        for base in now if (occurrence.rule.id, path) not in reported else ():
            moved = _moved(Remove(field), (), built, base) if base.identity == built.identity else None
            if moved and not any(_moved(Remove(field), (), built, old) for old in before):
                location = base.origin.locate(moved.field)
                return Source(location, True, [location], lambda *_: (), generator.command)
    return None


def _csvs_at(snapshot: Snapshot | None, path: str) -> list[Resource]:
    files = snapshot.repository.files([path]) if snapshot else []
    return [resource for file in files for resource in file.resources if resource.kind == CSV]


def _counterparts(
    occurrence: Occurrence, built: Resource, edits: Sequence[Edit], folder: str
) -> Iterator[tuple[Resource, list[Edit]]]:
    """The objects that it may be built from, and that have what the edits replace."""
    root: FieldPath = ()
    kind, name = built.kind, built.name
    if all(edit.field[:4] == _DEPLOYMENTS and edit.field[4:5] == edits[0].field[4:5] for edit in edits):
        root = edits[0].field[:5]
        kind, name = "Deployment", string_at(built.data, *root, "name")
    elif kind == CSV:
        name = built.identity[1]
    for source in occurrence.snapshot.repository.find([kind], near=built.path, hints=["config/"]):
        is_whole = kind != "Deployment" or dig(source.data, "spec", "selector")
        if source.path.startswith(folder) and is_whole and source.name and name.endswith(source.identity[1]):
            own = [_moved(edit, root, built, source) for edit in edits]
            if all(own):
                yield source, [edit for edit in own if edit]


def _moved(edit: Edit, root: FieldPath, built: Resource, source: Resource) -> Edit | None:
    """Items go by their names: a patch in between may have added others."""
    theirs, ours = dig(built.data, *root), source.data
    steps: list[str | int] = []
    for step in edit.field[len(root) :]:
        theirs = dig(theirs, step)
        if isinstance(step, int):
            names = [dig(item, "name") or item for item in list_at(ours)]
            if (dig(theirs, "name") or theirs) not in names:
                return None
            step = names.index(dig(theirs, "name") or theirs)
        steps.append(step)
        ours = dig(ours, step)
    is_same = ours == theirs and not (isinstance(edit, Remove) and not steps)
    return edit._replace(field=tuple(steps)) if is_same else None
