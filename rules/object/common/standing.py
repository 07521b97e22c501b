"""Which of the server's complaints stand, given what is filled in later and what is wrong already."""

from collections.abc import Iterator
from typing import Any

from rules.engine.unit import Unit
from rules.lib.apiserver.builtin.validation import Complaint, complaints, first_absent
from rules.lib.yaml.fields import FieldPath, dig
from rules.object.common.subjects import Subject
from rules.object.common.unfinished import is_outline

# OLM adds a volume for each, in place of what is mounted under the name or at the path.
_OLM_MOUNTS = (
    *("apiservice-cert", "/apiserver.local.config/certificates"),
    *("webhook-cert", "/tmp/k8s-webhook-server/serving-certs"),
)


def standing_complaints(subject: Subject) -> list[Complaint]:
    unit, decoded = subject.unit, subject.decoded
    if unit.kind in ("chart", "kustomization") and not unit.is_built:
        return []  # Its objects are only made out.
    minor, memo = subject.target[1], subject.snapshot.memo
    found = memo.kept((complaints, decoded, minor), lambda: complaints(decoded.data, subject.struct, minor))
    if not found or (unit.kind == "plain" and _was_never_whole(subject)):
        return []
    guesses = subject.guesses.values()
    unclear = _Places([*decoded.unread, *(guess.field for guess in guesses if guess)])
    # A key that is astray may be what another place lacks.
    has_stray = any(guess is None or guess.is_moved for guess in guesses) or any(
        misfit.field[:-1] not in decoded.structs and isinstance(misfit.field[-1], str) for misfit in decoded.misfits
    )
    wrong_alone = _Places([complaint.field for complaint in found if not complaint.rests_on])

    def stands(complaint: Complaint) -> bool:
        fields = complaint.field, *complaint.rests_on
        if any(unclear.touches(field) or _is_open_at(subject, field) for field in fields):
            return False
        if has_stray and (complaint.rests_on or not isinstance(dig(decoded.data, *complaint.field), str | int)):
            return False
        if any(wrong_alone.touches(field) for field in complaint.rests_on):
            return False
        if complaint.field[::2] == ("subjects", "namespace") and _goes_into_a_bundle(unit):
            return False  # `rbac/subject-namespace` knows which of its bindings a bundle keeps.
        is_mount = subject.root and complaint.error.startswith("Not found")
        return not (is_mount and any(it in _OLM_MOUNTS for it in dig(decoded.data, *complaint.field[:-1]).values()))

    return _one_for_each_gap(decoded.data, list(filter(stands, found)))


def _goes_into_a_bundle(unit: Unit) -> bool:
    return unit.kind == "kustomization" and any(it.kind == "ClusterServiceVersion" for it in unit.resources)


def with_topics(found: list[Complaint]) -> Iterator[tuple[Complaint, str]]:
    """One topic for what may well be one mistake: in one mapping, with one bad value, or resting on one field."""
    topics: dict[object, str] = {}
    for complaint in found:
        field, error = complaint.field, complaint.error
        holder = field[: max((at for at, step in enumerate(field) if isinstance(step, str)), default=0)]
        ties = [holder, *complaint.rests_on, *([error] if ': "' in error[:20] and ': ""' not in error[:20] else ())]
        ties.append((*(step for step in field if isinstance(step, str)), error))  # The same in each item of a list.
        topic = next((topics[tie] for tie in ties if tie in topics), complaint.path)
        topics |= dict.fromkeys(ties, topic)
        yield complaint, topic


def _one_for_each_gap(data: dict[str, Any], found: list[Complaint]) -> list[Complaint]:
    """A complaint about what is absent points at the first key that is."""
    return [complaint._replace(field=first_absent(data, complaint.field)) for complaint in found]


class _Places:
    def __init__(self, fields: list[FieldPath]) -> None:
        self._fields = set(fields)
        self._holders = {field[:length] for field in fields for length in range(len(field))}

    def touches(self, field: FieldPath) -> bool:
        """Whether one of them is at, in or around a field."""
        return field in self._holders or any(field[:length] in self._fields for length in range(len(field) + 1))


def _is_open_at(subject: Subject, field: FieldPath) -> bool:
    key = () if field[:-1] in subject.decoded.structs else field[-1:]
    return any(map(subject.is_open, _texts([key, dig(subject.data, *field)])))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        keys = [key for key in value if not key.isalnum()] if isinstance(value, dict) else []
        for part in (*keys, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(part)


def _was_never_whole(subject: Subject) -> bool:
    versions = subject.resource, subject.snapshot.change.ancestor(subject.resource)
    return all(is_outline(it) for it in versions if it)
