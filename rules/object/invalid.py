from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.object.common.examples import API_REFERENCE, service
from rules.object.common.node_ports import unusual_node_ports
from rules.object.common.refusals import repeated_items, told, unreadable
from rules.object.common.standing import standing_complaints, with_topics
from rules.object.common.subjects import subjects


@rule(
    "object/invalid",
    "error",
    reads=["objects besides CRDs"],
    summary="The API server refuses a value in a built-in object, or the lack of one.",
    what="""\
Reports what [the server's validation](objects.md#what-is-checked) refuses: names, labels, quantities, ports and enums;
missing fields; requests above limits; a selector that misses its template; mounts without volumes; duplicates; fields
that exclude each other. In a chart, a value that is empty until users set it is a warning, unless the base had it.
So is a node port outside the default range.""",
    why="The install or upgrade stops at this object.",
    patch="""\
Corrects a near miss of an allowed value, of a volume's name or of a unit. It is safe if it restores what the base ran
with the same image, or if only the case of the letters changes and no privilege, access or data depends on it.
None is safe that changes an immutable field.""",
    example=Example(service("{port: 80, protocol: tcp}"), service("{port: 80, protocol: TCP}"), patch="safe"),
    sources=[API_REFERENCE, "https://kubernetes.io/docs/concepts/overview/working-with-objects/names/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for subject in snapshot.shared(subjects):
        yield from (unreadable(subject, misfit) for misfit in subject.decoded.misfits if misfit.problem == "syntax")
        yield from filter(None, (told(subject, *each) for each in with_topics(standing_complaints(subject))))
        yield from unusual_node_ports(subject)
        if subject.unit.installer == "helm":
            yield from repeated_items(subject)
