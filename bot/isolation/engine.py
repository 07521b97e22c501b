"""What a child runs."""

from collections.abc import Callable

from bot.config import CONFIG_PATH, parse_config
from bot.review import pipeline
from bot.review.result import Report
from bot.trees.tree import TaggedTree, Tree


def review(old: Tree, new: Tree, config: bytes, release: Callable[[], TaggedTree | None]) -> Report:
    return pipeline.review(old, new, parse_config(config, CONFIG_PATH), release=release)
