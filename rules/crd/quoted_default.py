import re
from collections.abc import Iterator

from rules.crd.compare import SCHEMA_DOCS
from rules.crd.compare.breaks import api_name
from rules.crd.compare.novelty import written_schemas
from rules.engine.finding import Finding, Grouping
from rules.engine.fix import unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.example import queue_crd
from rules.lib.openapi.schema import resource_path
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set

_QUOTED = r"""(['"])(\w[\w./:-]*)\1"""
_MEANT = r"self|none|unsafe-[a-z]+|strict-dynamic"  # A Content Security Policy needs their quotes.
_CONSTRAINTS = {"enum", "pattern", "format"}  # These either allow the quotes or have the CRD refused.


@rule(
    "crd/quoted-default",
    "warning",
    reads=["CustomResourceDefinition"],
    summary="A default holds literal quotes.",
    what="""Reports a default that is one word, number or duration inside quotes that are part of the value.
controller-gen writes that for `+kubebuilder:default='10s'`, since only double quotes are syntax there.""",
    why="The API server fills in the quotes too. What reads the field cannot parse it, or takes it for another name.",
    patch="Drops the quotes. It is never safe, since what reads the field may expect them.",
    example=Example(
        wrong=queue_crd("""timeout: {type: string, default: "'10s'"}"""),
        right=queue_crd("timeout: {type: string, default: 10s}"),
        path="crds/queue.yaml",
        patch="unsafe",
    ),
    sources=[f"{SCHEMA_DOCS}#defaulting"],
)
def quoted_default(snapshot: Snapshot) -> Iterator[Finding]:
    for written in snapshot.shared(written_schemas):
        default, field = written.schema.get("default"), (*written.field, "default")
        quoted = re.fullmatch(_QUOTED, default) if isinstance(default, str) else None
        if not quoted or re.fullmatch(_MEANT, quoted[2]) or _CONSTRAINTS & written.schema.keys():
            continue
        label, api = resource_path(field), api_name(written.definition, written.version.name)
        yield Finding(
            written.definition.resource,
            field,
            f"{code(label)} of {api} defaults to {code(default)}, and the quotes are part of the value.",
            advice="In a `+kubebuilder:default` marker, write double quotes or none.",
            key=repr((written.version.name, label)),
            fix=unsafe([Set(field, quoted[2])], condition="Only if what reads the field does not expect the quotes."),
            grouping=Grouping(comment_key=repr(field), fault_key=repr((label, default)), is_copy=True),
        )
