from rules.crd.compare import field_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/list-type-changed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A list or map is keyed or merged in another way.",
    what="""Reports a list that becomes a set or a map, or loses a key, where duplicates were possible. A set, map list
or object that becomes atomic is a warning. Spelling out `atomic` on a list is silent.""",
    why="""Lists with repeated items are refused. Under server-side apply, managers that each own a part of an atomic
value conflict.""",
    example=field_example(
        "topics: {type: array, items: {type: string}}",
        "topics: {type: array, items: {type: string}, x-kubernetes-list-type: set}",
    ),
    sources=["https://kubernetes.io/docs/reference/using-api/server-side-apply/#merge-strategy"],
)
def list_type_changed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/list-type-changed")
