"""Why the API server refuses a CRD."""

from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.legality import faults
from rules.lib.apiserver.legality.fault import Fault


def shared_faults(snapshot: Snapshot, definition: Definition, before: Definition | None) -> list[Fault]:
    """Found once for all the rules that ask."""
    memo = snapshot.memo
    sides = (memo.number(it.resource.data, it.name) for it in (definition, before) if it)
    return memo.kept((faults, *sides), lambda: faults(definition, before))
