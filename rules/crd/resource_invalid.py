from collections.abc import Iterable

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.example import queue_crd

_SAMPLE = """\
apiVersion: example.com/v1
kind: Queue
metadata:
  name: orders
spec:
  mode: {}
"""


@rule(
    "crd/resource-invalid",
    "error",
    reads=["CustomResourceDefinition", "ClusterServiceVersion", "custom resources"],
    summary="A custom resource in the repository does not fit its CRD.",
    what="""Prunes, defaults and validates the repository's custom resources, and the `alm-examples` of its CSVs, under
the nearest CRD; an example answers to `crd/bases/`. When the CRD changes, that includes the resources that the change
does not touch. It passes over kustomize patches, fields whose schema a patch changes, values that hold a placeholder,
absent fields that a mutating webhook may fill in, resources that were refused before, those whose CRD
is a stub with no fields, and test fixtures unless they were valid before.""",
    why="Whoever applies the sample gets an error, or an object that lacks a part of what they wrote.",
    patch="""Mends what is wrong in its spelling alone. For an enum value that is safe, as the resource was refused.
For a key it is unsafe: a setting that was dropped starts to take effect.""",
    example=Example(
        wrong=_SAMPLE.format("fifo"),
        right=_SAMPLE.format("FIFO"),
        path="samples/queue.yaml",
        beside={"crds/queue.yaml": queue_crd("mode: {type: string, enum: [FIFO, LIFO]}")},
        patch="safe",
    ),
    sources=[
        "https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/#validation"
    ],
)
def resource_invalid(snapshot: Snapshot) -> Iterable[Finding]:
    from rules.crd.samples.catalogue import Catalogue

    catalogue = Catalogue(snapshot)
    if not any(catalogue.definition_for(it) for it in catalogue.samples if not catalogue.is_as_before(it)):
        return ()
    from rules.crd.samples.judging import findings  # Loads the model.

    return findings(catalogue, snapshot.before)
