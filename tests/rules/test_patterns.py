"""Patterns that are compiled on first use."""

import importlib
import re
from pathlib import Path

import bot
from rules.lib.patterns import lazy_pattern, lazy_patterns

ROOT = Path(bot.__file__).parents[1]


def test_a_lazy_pattern_matches_as_a_compiled_one():
    pattern = lazy_pattern(r"(?P<letter>[a-c])", re.IGNORECASE)

    assert pattern.search("xB")["letter"] == "B"
    assert pattern.sub("-", "abd") == "--d"
    assert pattern.groups == 1


def test_patterns_are_lazy_only_inside_the_block():
    with lazy_patterns():
        re.compile("(")

    assert isinstance(re.compile("a"), re.Pattern)


def test_every_lazy_pattern_compiles():
    files = [file for package in ("bot", "rules") for file in (ROOT / package).rglob("*.py")]
    constants = [(file, name) for file in files for name in re.findall(r"(?m)^(\w+) = lazy_pattern", file.read_text())]

    assert len(constants) > 50
    for file, name in constants:
        module = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        assert getattr(importlib.import_module(module), name).groups >= 0
