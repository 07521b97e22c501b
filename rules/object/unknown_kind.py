from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.builtin.catalogue import kind_of
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import Written
from rules.lib.yaml.separators import separator_problem
from rules.object.common.examples import API_REFERENCE
from rules.object.common.subjects import whole_objects
from rules.object.common.unfinished import is_patch

_CONFIG_MAP = "apiVersion: v1\nkind: {}\nmetadata:\n  name: web\ndata:\n  level: info\n"


@rule(
    "object/unknown-kind",
    "error",
    reads=["any object", "manifest files", "charts"],
    summary="A manifest names a kind or version that Kubernetes does not have, or names none.",
    what="""\
Reports a built-in group that has no such kind or version at the `kubernetes` target, a built-in kind under a misspelt
group, and a document that is meant as a manifest and lacks `kind` or `apiVersion`, or has a malformed one. Removed
versions are left to `api/removed-version`. Other tools' settings that look like objects are left alone.""",
    why="The install stops before the object reaches the API server.",
    patch="""\
Writes the kind and version that were meant, where only one pair fits. It is safe if the base had that object, or if
only the case of the letters changes and the kind is not one of RBAC, admission or NetworkPolicy.""",
    example=Example(_CONFIG_MAP.format("configmap"), _CONFIG_MAP.format("ConfigMap"), patch="safe"),
    sources=[API_REFERENCE],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for unit, resource in snapshot.shared(whole_objects):
        kind = kind_of(resource.api_version, resource.kind)
        if resource.kind != "ClusterServiceVersion" and (
            not kind or kind.since > snapshot.settings(resource.path).kubernetes[1]
        ):
            from rules.object.common.kinds import unserved

            yield from unserved(snapshot, unit, resource)
    written = [
        Resource(document.data, file.path, Written(file, document))
        for file in snapshot.files
        for document in file.flawed
        if not separator_problem(file.text)  # That is the cause, and `yaml/invalid` tells it.
    ]
    texts = {file.path: file.text for file in snapshot.files}
    # A patch that kustomize is given a target for needs no type of its own.
    inputs = {path for unit in snapshot.units for path in unit.inputs}
    manifests = [it for it in written if it.path not in inputs and not is_patch(it, texts[it.path])]
    for resource in (*manifests, *(it for unit in snapshot.units for it in unit.untyped)):
        from rules.object.common.kinds import untyped

        yield from untyped(snapshot, resource)
