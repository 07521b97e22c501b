import json
import re

import jsonschema_rs
import pytest
import yaml

from bot.config import parse_config
from tests.cli.shell import ROOT, run
from tools.generate import generated_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    assert [path.name for path, text in generated_files().items() if path.read_text() != text] == [], "run `make docs`"


def test_the_command_prints_the_same_explanation_as_the_reference():
    explanation = run(ROOT, "rules", "security/fixed-uid").stdout
    assert "**Why it matters.**" in explanation
    assert explanation in (ROOT / "docs/rules.md").read_text()


def test_the_schema_and_the_reader_accept_the_documented_configuration():
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)[1]
    schema = jsonschema_rs.validator_for(json.loads((ROOT / "docs/configuration.schema.json").read_text()))
    schema.validate(yaml.safe_load(text))
    assert parse_config(text.encode()).overrides
    for mistake in {"failon": "never"}, {"rules": {"rbac/wildcards": "off"}}, {"overrides": [{"render": False}]}:
        assert not schema.is_valid(mistake)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+)[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_readme_quotes_what_the_example_gives():
    review = run(ROOT / "examples", "check", "--base", "base", "head", "--format", "markdown").stdout.splitlines()
    quoted = [line[2:] for line in PAGES[0].read_text().splitlines() if line.startswith("> ")]
    assert quoted
    assert [line for line in quoted if line not in review] == []
