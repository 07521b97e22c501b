"""The settings that hold for a path."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from bot.errors import UserError
from rules.engine.settings import NEWEST_KUBERNETES, SIGNS_OF_A_PROGRAM, Settings, Standing
from rules.lib.kube.versions import KubeVersion
from rules.lib.severity import Severity

CONFIG_PATH = ".github/manifest-review.yml"
# Not `test/`, which often names an environment, and not a chart's tests, which its users run.
DEFAULT_TEST_PATHS = (
    *("tests/", "e2e/", "e2e-*/", "*integration[-_]tests/", "**/src/test/", "!**/templates/tests/"),
    *("/*[-_]tests/", "*unit[-_]tests/", "unittests/", "helm[-_]tests/", "template[-_]tests/"),
    *("testdata/", "test[-_]data/", "fixtures/", "test[-_]fixtures/", "*.snap.yaml"),
    *("/.buildkite/", "/.ci/", "/.circleci/", "/.devcontainer/"),
    # What is put away is not installed either. Further down, `archive/` may name an application.
    *("/archive/", "archived/", "[._]archive*/", "/deprecated/", "[._]deprecated/", "[._]disabled/", "*.disabled/"),
)
DEFAULT_VENDOR_PATHS = ("vendor/", "third_party/", "node_modules/", "cue.mod/")
# Further down, `docs/`, `example/` and `demo/` often name an application.
DEFAULT_EXAMPLE_PATHS = (
    *("examples/", "samples/", "/example/", "/example-*/"),
    *("/docs/", "/doc/", "/Documentation/", "/demo/", "/hack/"),
)
# In a program's repository, these set up its developers' own clusters, or sketch what is not built yet.
_PROGRAM_EXAMPLE_PATHS = (
    *DEFAULT_EXAMPLE_PATHS,
    *(f"{parent}/{name}/" for parent in ("", "/config") for name in ("dev", "development", "local")),
    *("/kind/", "/lab/", "/*playground/", "/scripts/", "/script/"),
    *("/specs/", "/design/", "/designs/", "/proposals/", "/enhancements/"),
)
# And there, `test/` is no environment.
_PROGRAM_TEST_PATHS = (
    *("/test/", "/integration/", "/pkg/**/test/", "/internal/**/test/", "/config/**/test/", "/config/testing/", "/ci/"),
    *DEFAULT_TEST_PATHS,
)
# Nor is it where such a folder holds a test suite.
_SUITES = ("/test/chainsaw-test.yaml", "/test/kyverno-test.yaml", "/test/kuttl-test.yaml")
_SUITE_TEST_PATHS = ("test/", *DEFAULT_TEST_PATHS)
_IN_ANY_TEST_PATH = (
    *("test", "e2e", "snap", "fixtures/", "integration/", "ci/", ".buildkite/", ".devcontainer/"),
    *("archive", "deprecated/", "disabled/"),
)


class ConfigError(UserError):
    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}")
        self.line = line


class Config(NamedTuple):
    fail_on: Literal["error", "warning", "never"] = "error"
    fail_on_skipped: bool = False
    pod_security: Literal["restricted", "baseline", "none"] = "restricted"
    asks_for_level: bool = False  # `podSecurity` is written, and not only the default.
    openshift: Literal["auto", True, False] = "auto"
    olm: Literal["v0", "v1"] = "v0"
    crd_baseline: Literal["release", "base"] = "release"
    kubernetes: KubeVersion = NEWEST_KUBERNETES
    min_kubernetes: KubeVersion | None = None
    ignore: tuple[str, ...] = ()
    test_paths: tuple[str, ...] = DEFAULT_TEST_PATHS
    vendor_paths: tuple[str, ...] = DEFAULT_VENDOR_PATHS
    example_paths: tuple[str, ...] = DEFAULT_EXAMPLE_PATHS
    rules: Mapping[str, Severity | Literal["off"]] = MappingProxyType({})
    helm_values: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    render: bool = True
    inherit: bool = False  # Only who reads the file from GitHub can follow it.
    overrides: tuple[tuple[tuple[str, ...], Mapping[str, Any]], ...] = ()  # Patterns, and the fields set for them.

    def at(self, path: str) -> "Config":
        """With the overrides for a file applied."""
        config = self
        for patterns, changes in self.overrides:
            if matcher(patterns)(path):
                config = config._with(changes)
        return config

    def ignores(self, path: str) -> bool:
        patterns = self.at(path).ignore
        return bool(patterns) and matcher(patterns)(path)

    def for_tree(self, paths: Collection[str]) -> "Config":
        """With the defaults that hang on what kind of repository it is."""
        config, is_program = self, any(name in paths for name in SIGNS_OF_A_PROGRAM)
        if is_program and self.example_paths == DEFAULT_EXAMPLE_PATHS:
            config = config._replace(example_paths=_PROGRAM_EXAMPLE_PATHS)
        if self.test_paths != DEFAULT_TEST_PATHS:
            return config
        if is_program:
            return config._replace(test_paths=_PROGRAM_TEST_PATHS)
        return config._replace(test_paths=_SUITE_TEST_PATHS) if any(it.endswith(_SUITES) for it in paths) else config

    def asked_for(self, names: Collection[str]) -> "Config":
        """What is named on the command line is reviewed as if it were installed."""
        widest = self.for_tree(SIGNS_OF_A_PROGRAM)
        kinds = ("test_paths", "vendor_paths", "example_paths")
        lifted: dict[str, Any] = {
            kind: () for kind in kinds for name in names if _matches(getattr(widest.at(name), kind), f"{name}/")
        }
        return self._replace(**lifted)

    def standing(self, path: str) -> Standing:
        here = self.at(path)
        if _matches(here.vendor_paths, path):
            return "vendored"
        if _matches(here.test_paths, path):
            return "test"
        return "example" if _matches(here.example_paths, path) else "installed"

    def is_test(self, path: str) -> bool:
        return _matches(self.at(path).test_paths, path)

    def settings(self, path: str) -> Settings:
        here = self.at(path)
        return Settings(
            here.pod_security,
            here.openshift,
            here.crd_baseline,
            here.kubernetes,
            here.min_kubernetes,
            self.standing(path),
            here.olm,
        )

    def severity(self, rule: str, default: Severity, path: str) -> Severity | None:
        """None where the rule is off."""
        rules = self.at(path).rules
        chosen = rules.get(rule) or rules.get(rule.partition("/")[0]) or default
        return None if chosen == "off" else chosen

    def fails(self, severity: Severity, path: str) -> bool:
        return severity in {"error": ("error",), "warning": ("error", "warning"), "never": ()}[self.at(path).fail_on]

    def _with(self, changes: Mapping[str, Any]) -> "Config":
        rules = changes.get("rules", {})
        kept = {rule: level for rule, level in self.rules.items() if rule.partition("/")[0] not in rules}
        return self._replace(**{**changes, "rules": kept | rules, "ignore": self.ignore + changes.get("ignore", ())})


@lru_cache(maxsize=16_384)
def _matches(patterns: tuple[str, ...], path: str) -> bool:
    """The defaults seldom need the matcher, which takes a tenth of a small run to load."""
    are_folders = patterns in (DEFAULT_VENDOR_PATHS, DEFAULT_EXAMPLE_PATHS, _PROGRAM_EXAMPLE_PATHS)
    if are_folders and not path.startswith("example-") and "playground/" not in path:
        rooted = f"/{path}"  # They are names of folders, some only at the root.
        return rooted.startswith(patterns) or any(f"/{name}" in rooted for name in patterns if name[0] != "/")
    is_default = patterns in (DEFAULT_TEST_PATHS, _PROGRAM_TEST_PATHS, _SUITE_TEST_PATHS)
    if is_default and not any(word in path for word in _IN_ANY_TEST_PATH):
        return False
    return bool(patterns) and matcher(patterns)(path)


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
