"""What a child runs."""

from collections.abc import Callable, Sequence

from bot.config import CONFIG_PATH, parse_config
from bot.review import pipeline
from bot.review.result import Report
from bot.trees.memory import MemoryTree
from bot.trees.tree import TaggedTree, Tree
from rules.engine.registry import all_rules

_REHEARSED = ("security/fixed-uid", "security/capabilities", "upgrade/immutable-field", "reference/missing")


def review(old: Tree, new: Tree, config: bytes, tags: Callable[[], Sequence[TaggedTree]]) -> Report:
    return pipeline.review(old, new, parse_config(config, CONFIG_PATH), tags=tags)


def rehearse() -> None:
    """Reviews some rules' examples, which fills the caches that each child would otherwise fill for itself."""
    for id in _REHEARSED:
        example = all_rules()[id].example
        old, new = (MemoryTree({example.path: text.encode()}) for text in (example.right, example.wrong))
        review(old, new, b"failOn: error", lambda: ())
