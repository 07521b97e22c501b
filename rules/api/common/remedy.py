"""The advice for an object on an old version, and a fix where all of it can be migrated."""

import re
from typing import NamedTuple

from rules.engine.fix import Fix, safe, unsafe
from rules.engine.rendered import as_written
from rules.engine.settings import Settings
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.kustomization import KustomizationFile, is_kustomization
from rules.lib.kube.resource import Resource
from rules.lib.lifecycle import kubernetes, projects
from rules.lib.lifecycle.migration import Migration, NeedsAuthor
from rules.lib.lifecycle.table import OldApi
from rules.lib.yaml.edits import Edit, Remove, Set

MIGRATIONS = {"version-only": Migration(lambda _: ()), **kubernetes.MIGRATIONS, **projects.MIGRATIONS}
_OLDER_RELEASES_IN_USE = 3  # Clusters lag behind the target, as managed ones often do.


class Remedy(NamedTuple):
    advice: str
    fix: Fix | None = None


def remedy(snapshot: Snapshot, unit: Unit, resource: Resource, api: OldApi, *, dormant: bool) -> Remedy:
    if not api.use:
        return Remedy(api.note)
    settings = snapshot.settings(resource.path)
    oldest = settings.min_kubernetes or settings.kubernetes
    if not api.successor_exists(oldest):
        return Remedy(
            f"Its successor `{api.use}` needs Kubernetes {api.since}, and {oldest[0]}.{oldest[1]} is targeted. "
            "Choose the version by cluster, or target newer clusters only."
        )
    advice = f"Use `{api.use}`."
    migration = MIGRATIONS.get(api.migration)
    explained = f"Use `{api.use}`, where {migration.changes}" if migration and migration.changes else advice
    if migration is None or (dormant and migration.changes and not _is_needless(snapshot, resource, migration)):
        return Remedy(_sentences(explained, api.note))
    try:
        edits = list(migration.edits(resource))
        if unit.kind == "chart":
            _check_template(snapshot, resource, migration, edits)
        elif unit.kind == "kustomization":
            resource, edits = _in_source(snapshot, unit, resource, migration, edits)
    except NeedsAuthor as reason:
        return Remedy(_sentences(explained, api.note, str(reason)))
    advice = _sentences(explained if edits else advice, api.note)
    migrated = {resource: [Set(("apiVersion",), api.use), *edits]}
    condition = _condition(api, settings, edits)
    return Remedy(advice, unsafe(migrated, condition=condition) if condition else safe(migrated))


def _condition(api: OldApi, settings: Settings, edits: list[Edit]) -> str:
    """Empty where every cluster serves the successor, and takes the result as the same object."""
    if any(edit.field == kubernetes.SELECTOR for edit in edits):
        return "Only if the running object selects by just these labels and they never change: selectors are immutable."
    if not api.built_in:
        is_long_gone = api.severity == "error"
        return "" if is_long_gone else f"Only if the installed {api.project} serves `{api.use}`."
    major, minor = settings.kubernetes
    if settings.min_kubernetes or api.successor_exists((major, minor - _OLDER_RELEASES_IN_USE)):
        return ""
    return f"Only if every cluster runs Kubernetes {api.since} or later, which `minKubernetes` can state."


def _is_needless(snapshot: Snapshot, resource: Resource, migration: Migration) -> bool:
    text = _text(snapshot, resource)
    return bool(migration.needless_with) and text.count(f"{migration.needless_with}:") == text.count("kind:") == 1


def _text(snapshot: Snapshot, resource: Resource) -> str:
    return "".join(file.text for file in snapshot.repository.files([resource.path]))


def _check_template(snapshot: Snapshot, resource: Resource, migration: Migration, edits: list[Edit]) -> None:
    """A fix must not leave an old field in a branch that is switched off, nor freeze one release's labels."""
    text = _text(snapshot, resource) if migration.keys else ""
    removed = {edit.field[-1] for edit in edits if isinstance(edit, Remove)}
    for key in migration.keys:
        if key not in removed and re.search(rf"(?<![\w.]){key}:", text):
            raise NeedsAuthor(f"The template can also write `{key}`, so change it by hand.")
    if any(edit.field == kubernetes.SELECTOR for edit in edits):
        raise NeedsAuthor("Select those labels of the pod template that never change.")


def _in_source(
    snapshot: Snapshot, unit: Unit, resource: Resource, migration: Migration, edits: list[Edit]
) -> tuple[Resource, list[Edit]]:
    """Migrates the object as written, since rendered values carry one overlay's prefixes and labels."""
    written = as_written(snapshot, resource)
    written_edits = list(migration.edits(written)) if written else []
    if written is None or [edit.field for edit in written_edits] != [edit.field for edit in edits]:
        raise NeedsAuthor("Patches change these fields, so migrate them together with the object.")
    kind, version = resource.kind, resource.version

    def is_selected() -> bool:
        files = snapshot.repository.files(filter(is_kustomization, unit.inputs))
        return any(KustomizationFile(file).selects_by_version(kind, version) for file in files)

    # A patch whose target matches nothing is dropped in silence.
    if snapshot.memo.kept((_in_source, unit, kind, version), is_selected):
        raise NeedsAuthor("A kustomization selects it by its old version: change that too.")
    return written, written_edits


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
