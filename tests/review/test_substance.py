import pytest

from bot.config import CONFIG_PATH, parse_config
from bot.review.pipeline import review
from bot.trees.memory import MemoryTree
from rules.engine.registry import all_rules
from tests.programs import require


def substances(rule, change=lambda text: text):
    it = all_rules()[rule].example
    sides = {**it.beside, **({it.path: it.old} if it.old else {})}, {**it.beside, it.path: change(it.wrong)}
    old, new = (MemoryTree({path: text.encode() for path, text in files.items()}) for files in sides)
    findings = review(old, new, parse_config(it.beside.get(CONFIG_PATH, "").encode(), CONFIG_PATH)).findings
    return {finding.fingerprint: finding.substance for finding in findings if finding.rule == rule}


@pytest.mark.parametrize("rule", all_rules())
def test_moved_lines_leave_it_alone(rule):
    if rule == "render/failed":
        require("helm")
    comment = "//" if all_rules()[rule].example.path.endswith(".go") else "#"
    assert substances(rule) == substances(rule, lambda text: f"{comment} One.\n\n{text}") != {}


@pytest.mark.parametrize(
    ("rule", "accepted", "worse"),
    [
        ("crd/validation-tightened", "^[a-z][a-z0-9-]*$", "^a$"),
        ("crd/type-changed", "string", "boolean"),
        ("crd/names-changed", "MessageQueue", "Other"),
        ("rbac/role-ref-changed", "edit", "admin"),
        ("security/sysctls", "4096", "1"),
        ("security/volume-types", "files.example.com", "other.example.com"),
        ("security/host-probes", "localhost", "db.example.com"),
        ("security/debug-image", "static", "base"),
    ],
)
def test_another_value_changes_it_and_not_the_fingerprint(rule, accepted, worse):
    before, after = substances(rule), substances(rule, lambda text: text.replace(accepted, worse))
    assert any(after.get(fingerprint, substance) != substance for fingerprint, substance in before.items())


@pytest.mark.parametrize("rule", ["security/privileged", "security/seccomp", "security/host-path"])
def test_another_image_leaves_it_alone(rule):
    assert "image: " in all_rules()[rule].example.wrong
    assert substances(rule) == substances(rule, lambda text: text.replace("image: ", "image: mirror."))
