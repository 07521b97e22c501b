"""Adds the rule of the guide to a copy of the package, as written and with a newcomer's mistakes."""

import re
import shutil
import subprocess
import sys

import pytest

from bot.review import introduced
from rules.engine.reads import WORDS, has
from tests.cli.shell import ROOT
from tests.harness import review
from tests.samples import crd, with_fixed_uid

GUIDE = (ROOT / "docs/adding-a-rule.md").read_text()
RULE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
TRY_IT = """
from rules.engine.registry import rule_named

example = rule_named("api/missing-name").example

from bot.config import parse_config
from bot.review.pipeline import review
from bot.trees.memory import MemoryTree

for text in example.wrong, example.right:
    report = review(None, MemoryTree({"a.yaml": text.encode()}), parse_config(b""))
    print([bool(it.fix) for it in report.findings if it.rule == "api/missing-name"])
"""


@pytest.fixture(scope="module")
def with_rule(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    shutil.copytree(ROOT / "rules", folder / "rules")

    def run(source):
        (folder / "rules/api/missing_name.py").write_text(source)
        script = f"import sys; sys.path.insert(1, {str(ROOT)!r})\n{TRY_IT}"
        return subprocess.run([sys.executable, "-B", "-c", script], cwd=folder, capture_output=True, text=True)

    return run


def test_the_rule_in_the_guide_works(with_rule):
    result = with_rule(RULE)
    assert result.stdout.split() == ["[True]", "[]"], result.stderr


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (RULE.replace('"api/missing-name"', '"api/no-name"'), "does not match the rule's folder and file"),
        (RULE.replace('"api/missing-name"', '"yaml/invalid"'), "does not match the rule's folder and file"),
        (RULE + RULE, "the id api/missing-name is taken"),
        (RULE.replace('reads=["Service"]', 'reads=["services"]'), "'services' is no kind"),
        (RULE.replace('reads=["Service"]', 'reads=["Service", SERVICE]'), "in plain strings"),
        ("HELPER = 1\n", "shared code belongs in a subfolder"),
    ],
    ids=["another file", "another rule's id", "twice", "unknown word", "computed", "no rule"],
)
def test_a_mistake_fails_at_import(with_rule, source, complaint):
    assert complaint in with_rule(source).stderr.splitlines()[-1]


ORDINARY = {"any object", "objects besides CRDs", "manifest files"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.yaml": with_fixed_uid()}, {*ORDINARY, "workloads", "Deployment"}),
        ({"a.yaml": "apiVersion: v1\nkind: Service\n"}, ORDINARY),
        ({"a.yaml": crd("size")}, {"any object", "manifest files"}),
        ({"a.yaml": "apiVersion: a.io/v1\nkind: Queue\n"}, {*ORDINARY, "custom resources"}),
        ({"api/v1/types.go": "package v1\n", "Dockerfile": "FROM a\n"}, {"dockerfiles", "files:*.go"}),
    ],
)
def test_what_a_change_has_to_read(monkeypatch, files, expected):
    seen = set()

    def note(new, old):
        seen.update(what for what in (*WORDS, "Deployment", "files:*.go") if has(new, what))
        return []

    monkeypatch.setattr(introduced, "rules_for", note)
    review(files)
    assert seen == expected


def test_the_guide_lists_every_word():
    assert [word for word in WORDS if f'`"{word}"`' not in GUIDE] == []
