from collections.abc import Iterator
from typing import Any

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.builtin.decoding import Misfit, decoding_error
from rules.lib.kube.resource import Printing
from rules.lib.quoting import code
from rules.lib.yaml.fields import dotted
from rules.object.common.examples import API_REFERENCE, service
from rules.object.common.subjects import Subject, subjects

_WANTED = {
    **dict.fromkeys(("int32", "int64"), "a whole number"),
    **dict.fromkeys(("time", "microtime"), "a time"),
    "string": "a string",
    "bool": "`true` or `false`",
    "number": "a number",
    "bytes": "a string in base64",
    "quantity": "a quantity",
    "int-or-string": "a whole number or a string",
}


@rule(
    "object/wrong-type",
    "error",
    reads=["objects besides CRDs"],
    summary="A value in a built-in object has the wrong type.",
    what="""\
Reports a number or boolean where a string belongs, as in an unquoted `env` value or annotation; a quoted number or
boolean; and a list, mapping or single value in place of another. A null counts as absent.""",
    why="The API server cannot read the object, whichever client sends it.",
    patch="""\
Adds or removes the quotes, keeping the text as it is written. That is safe, unless privileges, access, data or
whether pods run depend on the value, a number may be octal, or the written text cannot be found. Making a single item
a list, or the reverse, is unsafe. Each is safe if it restores what the base ran with the same image.
None is safe that changes an immutable field.""",
    example=Example(service('port: "80"'), service("port: 80"), patch="safe"),
    sources=[API_REFERENCE],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for subject in snapshot.shared(subjects):
        for misfit in subject.decoded.misfits:
            if misfit.problem == "type":
                yield _finding(subject, misfit)


def _finding(subject: Subject, misfit: Misfit) -> Finding:
    from rules.object.common.retyping import retyped

    advice, fix = retyped(subject, misfit)
    wanted = _WANTED.get(misfit.type) or ("a list" if misfit.type[0] == "[" else "a mapping")
    return subject.finding(
        misfit.field if isinstance(misfit.value, dict | list) else Printing(misfit.field),
        f"{subject.label} has {_described(misfit.value, subject)} in {code(dotted(misfit.field))}, which takes "
        f"{wanted}. The API server refuses the object.",
        # What is wrong in each item of a list is one mistake.
        told_with=f"type {dotted(tuple(step for step in misfit.field if isinstance(step, str)))}"
        if isinstance(misfit.value, dict | list)
        else "",
        error=decoding_error(misfit, subject.decoded.structs),
        advice=advice,
        fix=fix,
        explains=[subject.in_resource(misfit.field)],
    )


def _described(value: Any, subject: Subject) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    sort = "string" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"
    if subject.resource.kind == "Secret":
        return f"a {sort}"
    return f"the {sort} {code(str(value).lower() if isinstance(value, bool) else value)}"
