"""Reviews trees that are given as dictionaries."""

from bot.config import CONFIG_PATH, parse_config
from bot.review import pipeline
from bot.trees.memory import MemoryTree
from bot.trees.tree import TaggedTree
from rules.core.text import apply_line_edits


def as_bytes(files):
    return {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}


def tree(files):
    return MemoryTree(as_bytes(files))


def review(head, base=None, release=None):
    """The configuration is read from `head`. `release` is the tree at the tag v1.0.0."""
    return pipeline.review(
        None if base is None else tree(base),
        tree(head),
        parse_config(as_bytes(head).get(CONFIG_PATH, b"")),
        release=lambda: None if release is None else TaggedTree("v1.0.0", tree(release)),
    )


def rules_of(report):
    return sorted(finding.rule for finding in report.findings)


def fixed(head, finding):
    """`head` with the fix of a finding or a comment applied."""
    assert finding.fix, "there is no fix"
    files = dict(head)
    for path in {edit.path for edit in finding.fix}:
        content = apply_line_edits(as_bytes(head)[path], [edit for edit in finding.fix if edit.path == path])
        files[path] = content.decode() if isinstance(head[path], str) else content
    return files
