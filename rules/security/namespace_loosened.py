from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig
from rules.security.common.namespaces import ENFORCE, LEVELS, Namespaces, strictness

_FIELD = ("metadata", "labels", ENFORCE)
_EXAMPLE = f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  labels:\n    {ENFORCE}: {{}}\n"


@rule(
    "security/namespace-loosened",
    "warning",
    reads=["changed:Namespace"],
    summary="A Namespace enforces a lower Pod Security level than before.",
    what=f"An existing Namespace whose `{ENFORCE}` label goes down, or goes away from `baseline` or `restricted`.",
    why="The label holds for every pod in the Namespace, whoever creates it. Without one, a cluster admits "
    "privileged pods unless it is set up otherwise.",
    patch="Never safe: it puts the old level back, which may refuse the pod that the change makes room for.",
    example=Example(
        _EXAMPLE.format("privileged"), _EXAMPLE.format("restricted"), old=_EXAMPLE.format("restricted"), patch="unsafe"
    ),
    sources=["https://kubernetes.io/docs/concepts/security/pod-security-admission/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    namespaces = snapshot.shared(Namespaces)
    for namespace in namespaces.changed:
        level, before = dig(namespace.data, *_FIELD), strictness(snapshot.change.previous(namespace))
        if level not in (None, *LEVELS) or strictness(namespace) >= before:
            continue
        old = LEVELS[before]
        change = f"goes from the `{old}` Pod Security level to {code(level)}" if level else f"loses its `{old}` label"
        yield Finding(
            namespace,
            _FIELD,
            f"{named(namespace)} {change}, so it admits pods that it used to refuse.",
            advice="Keep the level, and give a workload that needs more a Namespace of its own.",
            key=f"enforce {level or 'nothing'}",
            fix=unsafe([Set(_FIELD, old)], condition=f"Only if every pod in the Namespace meets the `{old}` level."),
        )
