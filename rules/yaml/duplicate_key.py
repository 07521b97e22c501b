import re
from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.fix import safe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource, named
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.document import Document, Duplicate
from rules.lib.yaml.fields import FieldPath, dotted, string_at
from rules.lib.yaml.text import Patch

_VALUES_FILE = r"(^|/)[^/]*values[^/]*$"
_EXAMPLE = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  labels:\n    app: web\n{}    tier: front\n"


@rule(
    "yaml/duplicate-key",
    "error",
    reads=["manifest files", "charts", "kustomizations"],
    summary="A key is written twice in one mapping.",
    what="Reports a repeated key, also in JSON and where a missing `---` joins two objects. A key that overrides "
    "one merged by `<<` is no repeat. Where both values are equal nothing is lost: that is a warning, and in a "
    "values file a notice. A values file that sets a single value anew still installs, so that is a warning too, as "
    "is a label or annotation that a chart renders twice.",
    why="kubectl and Helm silently keep the last value and drop the first one whole. kustomize refuses the file.",
    patch="Deletes the repeat where both values are equal. That is safe: the object stays the same.",
    example=Example(wrong=_EXAMPLE.format("  labels:\n"), right=_EXAMPLE.format("")),
    sources=["https://yaml.org/spec/1.1/#id932806"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for file in snapshot.files:
        for document in file.documents:
            yield from _in_document(file, document)
    for unit in snapshot.units:
        yield from (_rendered_twice(unit, resource, field) for resource, field in unit.repeated_keys)


def _rendered_twice(unit: Unit, resource: Resource, field: FieldPath) -> Finding:
    # Charts print their common labels, and then one of them anew.
    is_override = len(field) > 1 and field[-2] in ("labels", "annotations", "matchLabels")
    others = " Flux, and whatever else gives that to kustomize, refuses it." if is_override else ""
    roundup = Roundup(f"Other labels and annotations that {code(unit.path or '.')} renders twice")
    return Finding(
        resource,
        field,
        f"{named(resource)} renders with {code(dotted(field))} twice, and Helm silently keeps only the last.{others}",
        error=f'mapping key "{field[-1]}" already defined',
        advice="Put a line with `---` between the objects." if field == ("kind",) else "Write the key once.",
        severity="warning" if is_override else None,
        grouping=Grouping(roundup=roundup if is_override else None),
    )


def _in_document(file: SourceFile, document: Document) -> Iterator[Finding]:
    at_top = [duplicate for duplicate in document.duplicates if duplicate.mapping is document.data]
    joins_two_objects = {"apiVersion", "kind"} <= {duplicate.key for duplicate in at_top}
    if joins_two_objects:
        start = min(duplicate.last[0] for duplicate in at_top)
        yield Finding(
            file.location(start, start),
            (),
            "A second object starts here with no `---` before it. Its keys replace those of the object above, "
            "which kubectl and Helm then never install.",
            error='mapping key "apiVersion" already defined',
            advice="Put a line with `---` between the objects.",
            key=f"{_name(document)} ---",
        )
    for duplicate in document.duplicates:
        if not (joins_two_objects and duplicate.mapping is document.data):
            yield _repeated(file, document, duplicate)


def _repeated(file: SourceFile, document: Document, duplicate: Duplicate) -> Finding:
    key, first_line = duplicate.key, file.line_of(duplicate.first[0])
    is_harmless = key == "<<" or repr(duplicate.first_value) == repr(duplicate.mapping[key])
    loss = "" if is_harmless else "kubectl and Helm silently drop the first value, and "
    effect = f"{loss}kustomize refuses the file"
    severity: Severity | None = "warning" if is_harmless else None
    if re.search(_VALUES_FILE, file.path) and not string_at(document.data, "kind"):
        effect = "nothing is lost" if is_harmless else "Helm silently drops the first value"
        drops_a_block = isinstance(duplicate.first_value, dict | list) and bool(duplicate.first_value)
        severity = "notice" if is_harmless else None if drops_a_block else "warning"
    return Finding(
        file.location(duplicate.last[0], duplicate.last[0]),
        (),
        f"{code(key)} is already set on line {first_line}: {effect}.",
        error=f'mapping key "{key}" already defined at line {first_line}',
        advice="Merge both with `<<: [*one, *other]`." if key == "<<" else "Write the key once.",
        severity=severity,
        key=f"{_name(document)} {string_at(duplicate.mapping, 'name')} {key}",
        fix=safe(lines=_without_repeat(file, duplicate)) if is_harmless and key != "<<" else None,
    )


def _name(document: Document) -> str:
    return f"{string_at(document.data, 'kind')} {string_at(document.data, 'metadata', 'name')}"


def _without_repeat(file: SourceFile, duplicate: Duplicate) -> Patch:
    start, _, end = duplicate.last
    _, line, end_line = file.location(start, end)
    if duplicate.mapping.flow or file.text[file.offset_of(line) : start].strip():
        return ()
    # A blank or indented line below would become part of a block of text above.
    below = file.lines(end_line + 1)
    is_safe = not below or (below.strip() and len(below) - len(below.lstrip()) <= start - file.offset_of(line))
    return (file.replace_lines(line, end_line, ""),) if is_safe else ()
