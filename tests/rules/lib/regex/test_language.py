"""The automata against RE2 itself."""

import random
from itertools import islice, product

import pytest

from rules.lib.openapi.patterns import matches
from rules.lib.regex.language import Language

ATOMS = ["a", "b", "A", ".", "[ab]", "[^a]", r"\d", r"\w", r"\s", "[[:upper:]]", r"\x61", r"\Qa.\E", "[]a]", "é", "{"]
MARKS = ["^", "$", r"\b", r"\z", "(?i)", "(?m)", "(?s)", "(?-i)"]
TEXTS = ["".join(chars) for length in range(4) for chars in product("abA1 \né", repeat=length)]


def random_pattern(rng, depth=2):
    def part():
        if rng.random() < 0.25:
            return rng.choice(MARKS)
        is_group = depth and rng.random() < 0.3
        atom = f"({rng.choice(['', '?:', '?i:'])}{random_pattern(rng, depth - 1)})" if is_group else rng.choice(ATOMS)
        return atom + rng.choice(["", "", "", "*", "+?", "?", "{2}", "{0,2}", "{1,}"])

    return "|".join("".join(part() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))


def test_lengths_and_strings_agree_with_re2():
    rng = random.Random(0)
    empty = 0
    for _ in range(80):
        wanted = {random_pattern(rng): True, random_pattern(rng): False}

        def belongs(text, wanted=wanted):
            return all(matches(pattern, text) == outcome for pattern, outcome in wanted.items())

        language = Language(wanted)
        lengths = list(language.lengths(0, 3))
        assert {len(text) for text in TEXTS if belongs(text)} <= set(lengths), wanted
        assert all(belongs(text) for length in lengths for text in islice(language.strings(length), 5)), wanted
        empty += not lengths
    assert 5 < empty < 75


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [(r"^\p{Greek}+$", r"^\P{Latin}+$"), ("^[а-я]$", r"^\p{Cyrillic}$"), ("^[kK]$", "(?i)^k$"), ("^a$", r"(?m)^a$")],  # noqa: RUF001
)
def test_inclusion_is_decided_for_all_of_unicode(narrow, wide):
    assert next(Language({narrow: True, wide: False}).lengths(0, None), None) is None
    assert next(Language({narrow: False, wide: True}).lengths(0, None))


def test_far_lengths_cost_no_more_than_near_ones():
    assert next(Language({"^(abc)+$": True}).lengths(10**12, None)) == 10**12 + 2
