"""The configuration file: its model, and the settings that hold for a path."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field, structs

from bot.errors import UserError
from rules.core.finding import Severity
from rules.core.settings import NEWEST_KUBERNETES, KubeVersion, Settings

CONFIG_PATH = ".github/manifest-review.yml"
# Not `test/`, which often names an environment, and not a chart's tests, which its users run.
DEFAULT_TEST_PATHS = ("tests/", "testdata/", "e2e/", "e2e-*/", "!**/templates/tests/")

Version = Annotated[str, Meta(pattern=r"^v?1\.[0-9]{1,3}(\.[0-9]+)?$", examples=["1.34"])]
Patterns = Annotated[tuple[str, ...], Meta(description="Paths, as gitignore patterns.")]


class ConfigError(UserError):
    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}")
        self.line = line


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
Kubernetes = Annotated[Version, Meta(description="The newest Kubernetes version targeted.")]
MinKubernetes = Annotated[Version, Meta(description="The oldest version targeted. No fix uses an API that it lacks.")]
Rules = Annotated[
    dict[str, Literal["error", "warning", "notice", "off"]], Meta(description="Severities, by rule or by family.")
]
TestPaths = Annotated[
    tuple[str, ...],
    Meta(description="Test fixtures, as gitignore patterns. Their findings are notices, with no comment."),
]
Render = Annotated[bool, Meta(description="Whether helm and kustomize may be run.")]


class Override(_Model, frozen=True):
    paths: Patterns
    fail_on: FailOn | UnsetType = UNSET
    fail_on_skipped: FailOnSkipped | UnsetType = UNSET
    pod_security: PodSecurity | UnsetType = UNSET
    openshift: OpenShift | UnsetType = UNSET
    crd: Crd | UnsetType = UNSET
    kubernetes: Kubernetes | UnsetType = UNSET
    min_kubernetes: MinKubernetes | UnsetType = UNSET
    ignore: Patterns | UnsetType = UNSET
    test_paths: TestPaths | UnsetType = UNSET
    rules: Rules | UnsetType = UNSET
    helm: Helm | UnsetType = UNSET
    render: Render | UnsetType = UNSET


class Config(_Model, frozen=True, dict=True):
    """The configuration of manifest-review."""

    fail_on: FailOn = "error"
    fail_on_skipped: FailOnSkipped = False
    pod_security: PodSecurity = "restricted"
    openshift: OpenShift = "auto"
    crd: Crd = field(default_factory=Crd)
    kubernetes: Kubernetes = "{}.{}".format(*NEWEST_KUBERNETES)
    min_kubernetes: MinKubernetes | UnsetType = UNSET
    ignore: Patterns = ()
    test_paths: TestPaths = DEFAULT_TEST_PATHS
    rules: Rules = field(default_factory=dict)
    helm: Helm = field(default_factory=Helm)
    render: Render = True
    overrides: Annotated[
        tuple[Override, ...], Meta(description="The same settings for some paths. A later entry wins.")
    ] = ()

    def at(self, path: str) -> "Config":
        """With the overrides for a file applied."""
        config = self
        for override in self.overrides:
            if matcher(override.paths)(path):
                config = config._with(override)
        return config

    def ignores(self, path: str) -> bool:
        patterns = self.at(path).ignore
        return bool(patterns) and matcher(patterns)(path)

    def is_test(self, path: str) -> bool:
        patterns = self.at(path).test_paths
        if patterns == DEFAULT_TEST_PATHS and "test" not in path and "e2e" not in path:
            return False  # Saves loading the matcher.
        return bool(patterns) and matcher(patterns)(path)

    def settings(self, path: str) -> Settings:
        return self.at(path)._settings

    def severity(self, rule: str, default: Severity, path: str) -> Severity | None:
        """None where the rule is off."""
        rules = self.at(path).rules
        chosen = rules.get(rule) or rules.get(rule.partition("/")[0]) or default
        return None if chosen == "off" else chosen

    def fails(self, severity: Severity, path: str) -> bool:
        return severity in {"error": ("error",), "warning": ("error", "warning"), "never": ()}[self.at(path).fail_on]

    @cached_property
    def _settings(self) -> Settings:
        oldest = None if self.min_kubernetes is UNSET else kube_version(self.min_kubernetes)
        return Settings(self.pod_security, self.openshift, self.crd.baseline, kube_version(self.kubernetes), oldest)

    def _with(self, override: Override) -> "Config":
        changes = {key: value for key, value in structs.asdict(override).items() if value is not UNSET}
        del changes["paths"]
        if override.rules is not UNSET:
            kept = {rule: level for rule, level in self.rules.items() if rule.partition("/")[0] not in override.rules}
            changes["rules"] = kept | override.rules
        if override.ignore is not UNSET:
            changes["ignore"] = self.ignore + override.ignore
        return structs.replace(self, **changes)


def kube_version(text: str) -> KubeVersion:
    return 1, int(text.split(".")[1])


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def parse_config(content: bytes, source: str = CONFIG_PATH) -> Config:
    """Raises `ConfigError`, which names `source` and the line."""
    from bot.config_reader import read_config  # Most repositories have no configuration.

    return read_config(content, source)
