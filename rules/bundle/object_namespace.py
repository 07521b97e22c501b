from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import SDK_VALIDATOR
from rules.bundle.unsupported_kind import SUPPORTED_KINDS
from rules.engine.bundles import CRD, CSV, bundles
from rules.engine.finding import Finding
from rules.engine.fix import safe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Remove

NAMESPACE = ("metadata", "namespace")
NAMESPACE_FORBIDDEN = "error validating object: metadata.namespace: Forbidden: not allowed on this type"
OLM_DECIDES = "OLM puts every object in the operator's namespace, whatever it says"

_CHECKED_KINDS = SUPPORTED_KINDS - {CSV, CRD, "ServiceAccount"}


@rule(
    "bundle/object-namespace",
    "error",
    reads=["bundles"],
    summary="An object in a bundle names a namespace.",
    what="""\
Reports `metadata.namespace` on any object of a bundle but its CSV and CRDs. ServiceAccounts have a rule of their
own.""",
    why=f"`operator-sdk bundle validate` fails. {OLM_DECIDES}, so the line has no effect anyway.",
    example=Example(
        wrong=examples.manifest("ConfigMap", "cache-settings", "cache"),
        right=examples.manifest("ConfigMap", "cache-settings"),
        path="bundle/manifests/settings.yaml",
        beside=examples.BUNDLE,
        patch="safe",
    ),
    patch="Deletes the line. That is always safe, since OLM does not heed it.",
    sources=[SDK_VALIDATOR],
)
def object_namespace(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        for resource in bundle.resources:
            if resource.namespace and resource.kind in _CHECKED_KINDS:
                yield Finding(
                    resource,
                    NAMESPACE,
                    f"{named(resource)} names the namespace {code(resource.namespace)}, which fails bundle "
                    f"validation. {OLM_DECIDES}.",
                    error=NAMESPACE_FORBIDDEN,
                    advice="Delete the line. If the object must live elsewhere, have the operator create it there.",
                    fix=safe([Remove(NAMESPACE)]),
                )
