"""Holds `helm.values` to the files that there are."""

from collections.abc import Iterator

from bot.config import CONFIG_PATH, Config, ConfigError
from bot.errors import UserError
from bot.render.helm.folders import matching, values_entries, values_paths
from bot.trees.workspace import Workspace
from rules.lib.quoting import code


def check_helm_values(config: Config, tree: Workspace, *others: Workspace) -> None:
    """Raises for an entry that matches no file in any of the trees. The first may hold the configuration."""
    for folder, name in _unmatched(config, tree, *others):
        problem = f"{code(name)}, in `helm.values` for {code(folder or '.')}, matches no file"
        file = tree.file(CONFIG_PATH)
        if file and name in file.text:
            raise ConfigError(CONFIG_PATH, file.line_of(file.text.index(name)), problem)
        # An organisation's configuration also names the charts of its other repositories.
        if f"{folder}/Chart.yaml".lstrip("/") in tree.paths:
            raise UserError(f"the configuration is invalid: {problem}")


def _unmatched(config: Config, *trees: Workspace) -> Iterator[tuple[str, str]]:
    for folder, name in values_entries(config):
        if not any(matching(pattern, tree.paths) for pattern in values_paths(folder, name) for tree in trees):
            yield folder, name
