from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import BUNDLE_FORMAT, SDK_VALIDATOR
from rules.engine.bundles import CRD, CSV, Bundle, bundles
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import BINDING_KINDS, ROLE_KINDS
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.lib.yaml.fields import list_at, string_at

SUPPORTED_KINDS = frozenset(
    (
        CSV,
        CRD,
        *ROLE_KINDS,
        *BINDING_KINDS,
        "ServiceAccount",
        "Service",
        "Secret",
        "ConfigMap",
        "NetworkPolicy",
        "PrometheusRule",
        "ServiceMonitor",
        "PodMonitor",
        "PodDisruptionBudget",
        "PriorityClass",
        "VerticalPodAutoscaler",
        "ConsoleYAMLSample",
        "ConsoleQuickStart",
        "ConsoleCLIDownload",
        "ConsoleLink",
        "ConsolePlugin",
    )
)
_ERROR = "unsupported media type registry+v1 for bundle object"
_WEBHOOKS = "Declare the webhooks in the CSV's `webhookdefinitions`."
_CERTIFICATES = "OLM issues the certificates of the webhooks in the CSV's `webhookdefinitions` itself."
_INSTEAD = {
    "Deployment": "Move it into the CSV, under `spec.install.spec.deployments`.",
    "MutatingWebhookConfiguration": _WEBHOOKS,
    "ValidatingWebhookConfiguration": _WEBHOOKS,
    "Certificate": _CERTIFICATES,
    "Issuer": _CERTIFICATES,
    "APIService": "Declare it in the CSV's `apiservicedefinitions`.",
    "Namespace": "Have the operator create it. For the operator's own, annotate the CSV with "
    "`operatorframework.io/suggested-namespace`.",
}


@rule(
    "bundle/unsupported-kind",
    "error",
    reads=["bundles"],
    summary="A bundle holds a kind that OLM does not install.",
    what=f"""\
Reports any object in a bundle whose kind is not one of {", ".join(sorted(SUPPORTED_KINDS))}. A PodMonitor is a warning,
since only the newest tools accept it.""",
    why="Validation fails, and so does the whole install: `the InstallPlan contains invalid data`.",
    example=Example(
        wrong=examples.manifest("PersistentVolumeClaim", "cache-settings"),
        right=examples.manifest("ConfigMap", "cache-settings"),
        path="bundle/manifests/settings.yaml",
        beside=examples.BUNDLE,
    ),
    sources=[BUNDLE_FORMAT, SDK_VALIDATOR],
)
def unsupported_kind(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        yield from _lists(bundle)
        for monitor in bundle.of_kind("PodMonitor"):
            yield Finding(
                monitor,
                ("kind",),
                f"{named(monitor)} is in a bundle. OLM v1 installs that kind, but OLM v0 and `operator-sdk` refuse it.",
                error=_ERROR,
                advice="A ServiceMonitor works with both.",
                severity="warning",
            )
        for resource in bundle.resources:
            if resource.kind not in SUPPORTED_KINDS:
                yield Finding(
                    resource,
                    ("kind",),
                    f"{named(resource)} is of a kind that a bundle may not hold, so validation and the install fail.",
                    error=_ERROR,
                    advice=_INSTEAD.get(resource.kind, "Take it out, and have the operator create it when it runs."),
                )


def _lists(bundle: Bundle) -> Iterator[Finding]:
    """Unlike kubectl, the registry does not unpack them."""
    for file in bundle.files:
        document = file.documents[0]
        if (kind := string_at(document.data, "kind")).endswith("List") and list_at(document.data, "items"):
            yield Finding(
                file.location(*document.span(("kind",))),
                (),
                f"This file holds a {code(kind)}, which a bundle may not hold, so validation and the install fail.",
                error=_ERROR,
                advice="Give each of its items a file of its own.",
                key="list",
            )
