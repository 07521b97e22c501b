"""Reviews trees that are given as dictionaries."""

from bot.config import CONFIG_PATH, parse_config
from bot.review import pipeline
from bot.trees.memory import MemoryTree
from bot.trees.tree import TaggedTree
from rules.engine.registry import all_rules
from rules.lib.yaml.text import apply_line_edits


def as_bytes(files):
    return {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}


def tree(files):
    return MemoryTree(as_bytes(files))


def review(head, base=None, release=None):
    """The configuration is read from `head`. `release` is the tree at the tag v1.0.0."""
    report = pipeline.review(
        None if base is None else tree(base),
        tree(head),
        parse_config(as_bytes(head).get(CONFIG_PATH, b"")),
        tags=lambda: [] if release is None else [TaggedTree("v1.0.0", tree(release))],
    )
    patched = {finding.rule for finding in report.findings if tier_of(finding)}
    undocumented = [id for id in patched & all_rules().keys() if "safe" not in all_rules()[id].patch.lower()]
    assert not undocumented, f"{undocumented}: say in `patch=` when the patch is safe"
    return report


def rules_of(report):
    return sorted(finding.rule for finding in report.findings)


def tier_of(finding):
    """Of the patch of a finding or a comment: "safe", "unsafe" or None."""
    return "safe" if finding.fix else "unsafe" if finding.unsafe_fix else None


def patch_of(finding):
    """The patch of a finding or a comment, whatever its tier. Empty if there is none."""
    return finding.fix or (finding.unsafe_fix.edits if finding.unsafe_fix else ())


def fixed(head, finding, tier=None):
    """`head` with the patch of a finding or a comment applied. It must be of `tier`, if that is given."""
    patch = finding.unsafe_fix.edits if tier == "unsafe" and finding.unsafe_fix else patch_of(finding)
    assert patch, "there is no patch"
    assert tier is None or (finding.fix if tier == "safe" else finding.unsafe_fix), f"the patch is not {tier}"
    files = dict(head)
    for path in {edit.path for edit in patch}:
        content = apply_line_edits(as_bytes(head)[path], [edit for edit in patch if edit.path == path])
        files[path] = content.decode() if isinstance(head[path], str) else content
    return files
