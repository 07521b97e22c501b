"""Whether there is an update to speak of: an object that the server refuses outright was never installed."""

from rules.lib.apiserver.builtin.catalogue import kind_of
from rules.lib.apiserver.builtin.decoding import Decoded
from rules.lib.apiserver.builtin.validation import complaints
from rules.lib.kube.placeholders import holds_stand_in, is_placeholder
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, dig


def faulty_fields(resource: Resource, minor: int) -> list[FieldPath]:
    """Written values that keep it from being created. What is empty may be a value that users must give."""
    kind = kind_of(resource.api_version, resource.kind)
    if not (kind and kind.struct):
        return []
    decoded = Decoded(resource.data, kind.struct, minor, is_placeholder)
    # Helm 3 drops an unknown key, and installs the rest.
    fields = [it.field for it in decoded.misfits if it.problem != "unknown"]
    for complaint in complaints(decoded.data, kind.struct, minor):
        taking_part = [dig(resource.data, *it) for it in (complaint.field, *complaint.rests_on)]
        if taking_part[0] and not holds_stand_in(taking_part):
            fields += (complaint.field, *complaint.rests_on)
    return fields
