"""The objects that an upgrade writes over, and which of those writes the API server refuses."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rules.engine.lifetime import is_updated
from rules.engine.rendered import depends_on
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import mappings_at, string_at

if TYPE_CHECKING:
    from rules.lib.apiserver.updates.refusal import Refusal

# A name that is new in each revision, or an object that only the first install makes. `helm template` shows neither.
_DIFFERS_ON_UPGRADE = r"Release\.(Revision|IsInstall|IsUpgrade|Time)\b|(?<![\w.$])(rand[A-Z]\w+|uuidv4|now)\b"
# A value that is taken from the cluster, or made up anew by each render.
_NOT_FROM_THE_FILES = r"(?<![\w.$])(lookup|gen[A-Z]\w+|htpasswd|bcrypt)\b"


class Update(NamedTuple):
    old: Resource
    new: Resource
    unit: Unit
    is_hook: bool  # Helm and Argo CD would make it anew, and it is not known who installs it.


def updates(snapshot: Snapshot, kinds: Collection[str]) -> Iterator[Update]:
    for unit in snapshot.units:
        unmade = _in_templates(unit)
        for new in () if unit.forces else (it for it in unit.resources if it.identity not in unmade):
            # Of what goes into a CSV, OLM updates the Deployments in place, and makes the rest anew.
            is_written = new.kind in kinds and (unit.is_applied or new.kind == "Deployment")
            old = snapshot.change.previous(new) if is_written else None
            if old and old.data != new.data and (how := is_updated(old, new, unit.installer)) != "no":
                yield Update(old, new, unit, how == "by kubectl")


def _in_templates(unit: Unit) -> set[tuple[str, str]]:
    """A chart or kustomization installs an OpenShift Template itself. Its objects are made later, by who uses it."""
    templates = (it for it in unit.resources if it.kind == "Template" and unit.kind != "plain")
    objects = (data for it in templates for _, data in mappings_at(it.data, "objects"))
    return {(string_at(data, "kind"), string_at(data, "metadata", "name")) for data in objects}


def refused_updates(snapshot: Snapshot, kinds: Collection[str]) -> Iterator[tuple[Update, "Refusal"]]:
    for update in updates(snapshot, kinds):
        from rules.lib.apiserver.updates.kinds import refusals  # Most changes update nothing of these kinds.

        found = refusals(update.old, update.new)
        if not found:
            continue
        from rules.lib.apiserver.updates.creation import faulty_fields

        minor = snapshot.settings(update.new.path).kubernetes[1]
        if faulty_fields(update.old, minor) or is_new_each_time(update.new):
            continue
        faults = faulty_fields(update.new, minor)  # `object/` tells these.
        for refusal in found:
            is_told = any(it[: len(refusal.part)] == refusal.part for it in faults)
            if not (is_told or depends_on(update.new, refusal.field, _NOT_FROM_THE_FILES)):
                yield update, refusal


def is_new_each_time(resource: Resource) -> bool:
    return depends_on(resource, ("metadata", "name"), _DIFFERS_ON_UPGRADE)
