"""The settings that hold for a path."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from bot.errors import UserError
from rules.engine.settings import NEWEST_KUBERNETES, Settings
from rules.lib.kube.versions import KubeVersion
from rules.lib.severity import Severity

CONFIG_PATH = ".github/manifest-review.yml"
# Not `test/`, which often names an environment, and not a chart's tests, which its users run.
DEFAULT_TEST_PATHS = ("tests/", "testdata/", "e2e/", "e2e-*/", "!**/templates/tests/")


class ConfigError(UserError):
    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}")
        self.line = line


class Config(NamedTuple):
    fail_on: Literal["error", "warning", "never"] = "error"
    fail_on_skipped: bool = False
    pod_security: Literal["restricted", "baseline", "none"] = "restricted"
    openshift: Literal["auto", True, False] = "auto"
    crd_baseline: Literal["release", "base"] = "release"
    kubernetes: KubeVersion = NEWEST_KUBERNETES
    min_kubernetes: KubeVersion | None = None
    ignore: tuple[str, ...] = ()
    test_paths: tuple[str, ...] = DEFAULT_TEST_PATHS
    rules: Mapping[str, Severity | Literal["off"]] = MappingProxyType({})
    helm_values: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    render: bool = True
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

    def is_test(self, path: str) -> bool:
        patterns = self.at(path).test_paths
        if patterns == DEFAULT_TEST_PATHS and "test" not in path and "e2e" not in path:
            return False  # Saves loading the matcher.
        return bool(patterns) and matcher(patterns)(path)

    def settings(self, path: str) -> Settings:
        here = self.at(path)
        return Settings(here.pod_security, here.openshift, here.crd_baseline, here.kubernetes, here.min_kubernetes)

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


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
