"""Puts what the server's validation refuses into words, and mends near misses."""

import re
from collections.abc import Iterator

from rules.engine.finding import Cause, Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.lib.apiserver.builtin.decoding import Misfit, decoding_error
from rules.lib.apiserver.builtin.quantities import quantity
from rules.lib.apiserver.builtin.schema import struct
from rules.lib.apiserver.builtin.validation import Complaint
from rules.lib.kube.address import RELEASE_NAME
from rules.lib.openapi.wording import ELIDED, go_json
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig, dotted, has_child
from rules.object.common.harm import frozen_condition, is_grave, restores
from rules.object.common.subjects import Subject

_MOST_CAUSES = 10
_SHORT_RELEASE = "app"
_FORMS = {
    "quantity": "a quantity, such as `500m`, `2Gi` or `2G`",
    "bytes": "base64",
    "time": "a time such as `2006-01-02T15:04:05Z`",
    "microtime": "a time such as `2006-01-02T15:04:05.000000Z`",
}


def unreadable(subject: Subject, misfit: Misfit) -> Finding:
    form = _FORMS.get(misfit.type, "a number in its range")
    advice, fix = "", None
    if misfit.type == "bytes" and subject.resource.kind == "Secret":
        advice = "Encode it, or put it under `stringData`."
    elif misfit.type == "quantity" and (meant := _meant_quantity(misfit.value)):
        advice, fix = f"Did you mean {code(meant)}?", _replacing(subject, misfit.field, meant, is_plain=False)
    shown = "a value" if misfit.type == "bytes" else code(misfit.value)
    severity = _severity(subject, misfit.field)
    return subject.finding(
        misfit.field,
        f"{subject.label} has {shown} in {code(dotted(misfit.field))} that is not {form}. The API server refuses it.",
        error=decoding_error(misfit, subject.decoded.structs),
        advice=advice,
        severity=severity,
        fix=fix,
    )


def _meant_quantity(text: str) -> str:
    parts = re.fullmatch(r"(?i)([0-9.]+) ?([kmgtp])(i?)b?", text)
    meant = parts and f"{parts[1]}{parts[2].upper()}{parts[3].lower()}".replace("K", "K" if parts[3] else "k")
    return meant if meant and quantity(meant) is not None else ""


def told(subject: Subject, complaint: Complaint, topic: str) -> Finding | None:
    field, reason = complaint.field, complaint.error.partition(":")[0]
    severity = _severity(subject, field)
    value, place = dig(subject.data, *field), code(dotted(field))
    is_secret = subject.resource.kind == "Secret" and field[0] in ("data", "stringData")
    is_shown = isinstance(value, str | int) and not is_secret
    shown = f"{code(value if isinstance(value, str) else go_json(value))} in {place}" if is_shown else place
    if value in (None, "", [], {}):
        what = f"has nothing in {place}"
    elif "does not match template" in complaint.error:
        what = f"has a selector that misses its own pods, by {place}"
    else:
        what = {
            "Duplicate value": f"repeats {shown}",
            "Not found": f"names {shown}, which the pod does not define",
            "Forbidden": f"may not have {shown}",
        }.get(reason, f"has {shown}")
    advice, fix = _near_miss(subject, complaint) if complaint.choices else _meant_number(subject, complaint)
    places = [(subject.resource, subject.in_resource(it)) for it in complaint.rests_on[:_MOST_CAUSES]]
    outcome = " until users give a value" if severity else ""
    if _fits_a_shorter_release(subject, complaint, value):
        severity, outcome = "warning", " unless the release has a short name"
    return subject.finding(
        field,
        f"{subject.label} {what}, and the API server refuses it{outcome}.",
        told_with=f"invalid {topic}",
        error=str(complaint),
        advice=advice,
        severity=severity,
        fix=fix,
        cause=Cause(places) if places else None,
        explains=[subject.in_resource(field)] if "securityContext" in field and not complaint.rests_on else [],
    )


def _fits_a_shorter_release(subject: Subject, complaint: Complaint, value: object) -> bool:
    limit = re.search(r"no more than (\d+) ", complaint.error)
    if not (limit and subject.unit.kind == "chart" and isinstance(value, str) and RELEASE_NAME in value):
        return False
    return len(value.replace(RELEASE_NAME, _SHORT_RELEASE)) <= int(limit[1])


def _severity(subject: Subject, field: FieldPath) -> Severity | None:
    """A chart may leave a value to its users. It then prints the key with nothing, or `<nil>`, after it."""
    value = dig(subject.data, *field)
    is_blank = has_child(dig(subject.data, *field[:-1]), field[-1]) and value in (None, "", [], {}, "<nil>")
    return "warning" if subject.unit.kind == "chart" and is_blank and not subject.before(field) else None


def _near_miss(subject: Subject, complaint: Complaint) -> tuple[str, Fix | None]:
    from rules.lib.apiserver.builtin.guesses import nearest

    field, value = complaint.field, dig(subject.data, *complaint.field)
    if "standard resource" in complaint.error and (meant := nearest(str(field[-1]), complaint.choices)):
        edits: list[Edit] = [Remove(subject.in_resource(field)), Set(subject.in_resource((*field[:-1], meant)), value)]
        is_free = dig(subject.data, *field[:-1], meant) is None
        return f"Did you mean {code(meant)}?", _tiered(subject, edits, (*field[:-1], meant), value) if is_free else None
    if isinstance(value, str) and (meant := nearest(value, complaint.choices)):
        is_plain = meant.lower() == value.lower() and not is_grave(subject, field, meant)
        return f"Did you mean {code(meant)}?", _replacing(subject, field, meant, is_plain=is_plain)
    return "", None


def _meant_number(subject: Subject, complaint: Complaint) -> tuple[str, Fix | None]:
    """A file's mode as `chmod` takes it, which YAML reads as decimal, or a port in quotes, which counts as a name."""
    field, digits = complaint.field, str(dig(subject.data, *complaint.field))
    if "(octal)" in complaint.error and re.fullmatch("[0-7]{3}", digits):
        mode = int(digits, 8)
        return f"Did you mean `0{digits}`, which is {mode}?", _replacing(subject, field, mode, is_plain=False)
    if field[-1] in ("port", "targetPort") and "one letter" in complaint.error and re.fullmatch(r"[1-9]\d{,4}", digits):
        return "Remove the quotes.", _replacing(
            subject, field, int(digits), is_plain=subject.resource.kind == "Service"
        )
    return "", None


def _replacing(subject: Subject, field: FieldPath, value: str | int, *, is_plain: bool) -> Fix | None:
    edits: list[Edit] = [Set(subject.in_resource(field), value)]
    if condition := frozen_condition(subject, field, value):
        return unsafe(edits, condition=condition)
    return safe(edits) if is_plain else _tiered(subject, edits, field, value)


def _tiered(subject: Subject, edits: list[Edit], field: FieldPath, value: object) -> Fix | None:
    if restores(subject, field, value):
        return safe(edits)
    return unsafe(edits, condition=f"Only if {code(f'{field[-1]}: {value}')} is what was meant.")


def repeated_items(subject: Subject) -> Iterator[Finding]:
    """Validation lets these through, but server-side apply cannot tell them apart."""
    for field, (name, data) in subject.decoded.structs.items():
        if name != "core/v1.Container":
            continue
        for key in ("env", "ports"):
            seen = set()
            for at, item in enumerate(data.get(key, ())):
                marks = tuple((it, item.get(it, "TCP" if it == "protocol" else None)) for it in struct(name).keys[key])
                if marks in seen and marks[0][1] and not subject.is_open(marks[0][1]):
                    words = ",".join(f"{it}={go_json(value)}" for it, value in marks)
                    yield subject.finding(
                        (*field, key, at, marks[0][0]),
                        f"{subject.label} has {code(marks[0][1])} twice in {code(dotted((*field, key)))}. "
                        "Helm 4 refuses the release, though Helm 3 installs it.",
                        "twice",
                        error=f"{ELIDED}.{key}: duplicate entries for key [{words}]",
                        advice="Keep one of them.",
                        severity="warning" if subject.unit.only_tests else None,
                    )
                seen.add(marks)
