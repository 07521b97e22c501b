"""What a configuration file may hold."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field, structs

from bot.config.settings import Config
from rules.lib.kube.versions import minor_release

Version = Annotated[str, Meta(pattern=r"^v?1\.[0-9]{1,3}(\.[0-9]+)?$", examples=["1.34"])]
Patterns = Annotated[tuple[str, ...], Meta(description="Paths, as gitignore patterns.")]


class _Model(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class Crd(_Model, frozen=True):
    baseline: Annotated[
        Literal["release", "base"],
        Meta(description="With `release`, breaking what no release has shipped is only a notice."),
    ] = "release"


class Helm(_Model, frozen=True):
    values: Annotated[
        dict[str, tuple[str, ...]], Meta(description="For a chart's folder, further values files to render it with.")
    ] = field(default_factory=dict)


FailOn = Annotated[Literal["error", "warning", "never"], Meta(description="The least severity that fails a review.")]
FailOnSkipped = Annotated[bool, Meta(description="Whether a changed file that could not be reviewed fails a review.")]
PodSecurity = Annotated[Literal["restricted", "baseline", "none"], Meta(description="The Pod Security level to meet.")]
OpenShift = Annotated[
    Literal["auto", True, False], Meta(description="Whether OpenShift is a target. `auto` looks for signs of it.")
]
Olm = Annotated[Literal["v0", "v1"], Meta(description="`v1` also holds bundles to what OLM v1 installs and upgrades.")]
Kubernetes = Annotated[Version, Meta(description="The newest Kubernetes version targeted.")]
MinKubernetes = Annotated[Version, Meta(description="The oldest version targeted. No fix uses an API that it lacks.")]
Rules = Annotated[
    dict[str, Literal["error", "warning", "notice", "off"]], Meta(description="Severities, by rule or by family.")
]
TestPaths = Annotated[
    tuple[str, ...],
    Meta(description="Test fixtures, as gitignore patterns. Their findings are notices, with no comment."),
]
VendorPaths = Annotated[
    tuple[str, ...],
    Meta(description="Other projects' files, as gitignore patterns. They get findings only where they are installed."),
]
ExamplePaths = Annotated[
    tuple[str, ...],
    Meta(description="Docs and examples, as gitignore patterns. All but what a cluster refuses is a notice."),
]
Render = Annotated[bool, Meta(description="Whether helm and kustomize may be run.")]


class Keys(_Model, frozen=True, kw_only=True):
    # What may be set for all files, and again for some.
    fail_on: FailOn | UnsetType = UNSET
    fail_on_skipped: FailOnSkipped | UnsetType = UNSET
    pod_security: PodSecurity | UnsetType = UNSET
    openshift: OpenShift | UnsetType = UNSET
    olm: Olm | UnsetType = UNSET
    crd: Crd | UnsetType = UNSET
    kubernetes: Kubernetes | UnsetType = UNSET
    min_kubernetes: MinKubernetes | UnsetType = UNSET
    ignore: Patterns | UnsetType = UNSET
    test_paths: TestPaths | UnsetType = UNSET
    vendor_paths: VendorPaths | UnsetType = UNSET
    example_paths: ExamplePaths | UnsetType = UNSET
    rules: Rules | UnsetType = UNSET
    helm: Helm | UnsetType = UNSET
    render: Render | UnsetType = UNSET

    def changes(self) -> dict[str, Any]:
        """The fields of `Config` that these keys set."""
        given = {key: value for key, value in structs.asdict(self).items() if value is not UNSET}
        changes = {key: value for key, value in given.items() if key not in ("paths", "overrides", "crd", "helm")}
        changes |= {key: minor_release(given[key]) for key in ("kubernetes", "min_kubernetes") if key in given}
        if self.pod_security is not UNSET:
            changes["asks_for_level"] = True
        if self.crd is not UNSET:
            changes["crd_baseline"] = self.crd.baseline
        if self.helm is not UNSET:
            changes["helm_values"] = self.helm.values
        return changes


class Override(Keys, frozen=True):
    paths: Patterns


class TopLevel(Keys, frozen=True):
    """The configuration of manifest-review."""

    inherit: Annotated[bool, Meta(description="Lays this file over the organisation's, key by key.")] = False
    overrides: Annotated[
        tuple[Override, ...], Meta(description="The same settings for some paths. A later entry wins.")
    ] = ()

    def as_config(self) -> Config:
        return Config(**self.changes(), overrides=tuple((it.paths, it.changes()) for it in self.overrides))
