from collections.abc import Iterator
from typing import TYPE_CHECKING

from rules.engine.finding import Cause, Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.builtin.catalogue import newest_read
from rules.lib.apiserver.builtin.decoding import Misfit, decoding_error
from rules.lib.apiserver.builtin.schema import struct
from rules.lib.kube.resource import Printing
from rules.lib.openapi.wording import ELIDED
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.spelling import letters, slips
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import dotted, mapping_at
from rules.object.common.examples import API_REFERENCE, service
from rules.object.common.harm import restores
from rules.object.common.subjects import Subject, subjects

if TYPE_CHECKING:
    from rules.lib.apiserver.builtin.guesses import Guess


@rule(
    "object/unknown-field",
    "error",
    reads=["objects besides CRDs"],
    summary="A built-in object has a field that its kind does not have.",
    what="""\
Reports a key that is misspelt, stands at the wrong level, or is not in the `kubernetes` target's release, and names
what was meant. It is a warning in a CSV's deployment, where OLM drops the field and carries on. A field that may be
newer than [the schemas](objects.md#versions) is never an error.""",
    why="`kubectl apply` and Helm 4 refuse the object. Helm 3 warns and drops the field, so its setting is lost.",
    patch="""\
Renames or moves the key, where only one reading fits. It is safe if that restores what the base ran with the same
image, and otherwise unsafe, since a setting takes effect that never did.""",
    example=Example(service("{port: 80, targetport: 8080}"), service("{port: 80, targetPort: 8080}"), patch="unsafe"),
    sources=[API_REFERENCE, "https://kubernetes.io/docs/reference/using-api/api-concepts/#field-validation"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for subject in snapshot.shared(subjects):
        for misfit in subject.decoded.misfits:
            if misfit.problem == "unknown":
                yield _finding(subject, misfit)


def _finding(subject: Subject, misfit: Misfit) -> Finding:
    parent, key = misfit.field[:-1], str(misfit.field[-1])
    schema = struct(misfit.owner)
    guess = None if key in schema.fields else subject.guesses[misfit.field]
    place = f"in {code(dotted(parent))}" if parent else "at its top"
    if key not in schema.fields:
        reason, advice = "where there is no such field", _advice(guess)
    elif schema.since.get(key, 0) > subject.decoded.minor:
        reason = f"which comes with Kubernetes 1.{schema.since[key]}, and the target is 1.{subject.target[1]}"
        advice = "Leave it out, or set `kubernetes` in the configuration to the release that you run."
    else:
        reason, advice = f"which Kubernetes last had in 1.{schema.until[key]}", "Remove it."
    severity = _severity(subject, misfit, guess)
    outcome, error = "`kubectl apply` refuses the object.", decoding_error(misfit, subject.decoded.structs)
    if subject.unit.installer == "helm":
        outcome = "Helm 4 refuses the release, and Helm 3 drops the field."
        error = f"failed to create typed patch object {ELIDED}.{key}: field not declared in schema"
    elif subject.unit.installer == "olm" or subject.root:
        outcome, error, severity = "OLM drops it, so it has no effect.", "", severity or "warning"
    if subject.target > newest_read() and severity:
        outcome, error = f"Unless it is newer than Kubernetes 1.{newest_read()[1]}, it is refused or dropped.", ""
    finding = subject.finding(
        Printing(misfit.field),
        f"{subject.label} has {code(key)} {place}, {reason}. {outcome}",
        told_with=dotted(parent) or "top",
        error=error,
        advice=advice,
        severity=severity,
        fix=_fix(subject, misfit, guess) if guess and guess.is_sure else None,
        explains=[subject.in_resource(guess.field)] if guess else [],
    )
    if guess and _is_indented_too_little(subject, misfit, guess):
        # The key may come from a values file, where it is right.
        advice = f"{advice} Check the number given to `indent` or `nindent`."
        home = Printing(guess.field[:-1])
        return finding.but(field=home, advice=advice, fix=None, cause=Cause([(subject.resource, Printing(parent))]))
    return finding


def _is_indented_too_little(subject: Subject, misfit: Misfit, guess: "Guess") -> bool:
    """In a chart, it stands beside the empty key that it belongs under."""
    home = guess.field[:-1]
    if subject.unit.kind != "chart" or subject.root or not guess.is_moved or home[:-1] != misfit.field[:-1] or not home:
        return False
    return mapping_at(subject.data, *home[:-1]).get(str(home[-1]), ...) is None


def _severity(subject: Subject, misfit: Misfit, guess: "Guess | None") -> Severity | None:
    key = str(misfit.field[-1])
    schema = struct(misfit.owner)
    if key in schema.fields:
        return "warning" if schema.since.get(key, 0) > newest_read()[1] and key not in schema.until else None
    if subject.target <= newest_read():
        return None
    if guess is None:
        return "notice"
    # Kubernetes has added `clusterIPs` beside `clusterIP`, and `resources` a level up, but never a slip of the hand.
    written, meant = letters(key), letters(str(guess.field[-1]))
    return "warning" if guess.is_moved or written == f"{meant}s" or slips(written, meant, 1) > 1 else None


def _advice(guess: "Guess | None") -> str:
    if guess is None:
        return ""
    if not guess.is_moved:
        return f"Did you mean {code(guess.field[-1])}?"
    return f"It belongs in {code(dotted(guess.field[:-1]))}." if guess.field[:-1] else "It belongs at the top."


def _fix(subject: Subject, misfit: Misfit, guess: "Guess") -> Fix | None:
    edits: list[Edit] = [Remove(subject.in_resource(misfit.field)), Set(subject.in_resource(guess.field), misfit.value)]
    if restores(subject, guess.field, misfit.value):
        return safe(edits)
    return unsafe(edits, condition=f"Only if {code(dotted(guess.field))} is what was meant, and should take effect.")
