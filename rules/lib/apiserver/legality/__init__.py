"""Why the API server would refuse a CRD itself."""

from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.legality.decoding import decoding_faults
from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.legality.meaning import meaning_faults
from rules.lib.apiserver.legality.nodes import Node, schema_nodes
from rules.lib.apiserver.legality.spec import spec_faults
from rules.lib.apiserver.legality.structure import structure_faults

__all__ = ["Fault", "faults"]


def faults(definition: Definition, before: Definition | None = None) -> list[Fault]:
    """In the server's order: a stage is reached only if those before it pass.

    Parts of a schema that are the same in `before` are passed over, so the cost follows the change.
    v1beta1 asked little of a schema, and no server takes it any more: only its names and versions are checked.
    """
    if definition.legacy:
        return list(spec_faults(definition, is_new=before is None))
    nodes = [node for node in schema_nodes(definition, before) if not _is_plain(node)]
    found = list(decoding_faults(definition, nodes))
    if all(fault.strict_only for fault in found):
        structural = [fault for node in nodes for fault in structure_faults(node)]
        found += spec_faults(definition, is_new=before is None)
        found += structural or [fault for node in nodes for fault in meaning_faults(node)]
    return found


def _is_plain(node: Node) -> bool:
    """Most nodes are a scalar with a description, in which nothing can be wrong."""
    schema = node.schema
    is_scalar = node.role in ("field", "item") and schema.get("type") in ("string", "integer", "number", "boolean")
    return is_scalar and len(schema) == 1 + isinstance(schema.get("description"), str)
