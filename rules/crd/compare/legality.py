"""Why the API server refuses a CRD."""

from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.legality import faults
from rules.lib.apiserver.legality.fault import Fault


def shared_faults(snapshot: Snapshot, definition: Definition, before: Definition | None) -> list[Fault]:
    """Found once for all the rules that ask."""
    known, key = snapshot.shared(_no_faults_yet), (definition.resource, before and before.resource)
    if key not in known:
        known[key] = faults(definition, before)
    return known[key]


def _no_faults_yet(snapshot: Snapshot) -> dict[object, list[Fault]]:
    return {}
