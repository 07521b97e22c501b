from itertools import accumulate
from random import Random

import pytest

from rules.lib.yaml.text import TextFile, apply_line_edits, split_lines


def random_text(random):
    pieces = ["\n", "\r\n", "\r", "é", "\u2028", "word", "x" * 1023, "y" * 3000, "\n" * 1024]
    return "".join(random.choices(pieces, k=random.randrange(1, 12)))


@pytest.mark.parametrize("seed", range(30))
def test_lines_are_found_wherever_they_fall(seed):
    file = TextFile("a", random_text(Random(seed)))
    lines = split_lines(file.text)
    starts = list(accumulate(map(len, lines), initial=0))

    assert file.line_count == len(lines)
    assert [file.offset_of(line) for line in range(1, len(lines) + 3)] == [*starts, len(file.text)]
    numbers = [number for number, line in enumerate(lines, 1) for _ in line]
    assert [file.line_of(offset) for offset in range(len(file.text) + 1)] == [*numbers, len(lines)]


def test_an_empty_file_has_one_empty_line():
    file = TextFile("a", "")
    assert (file.line_count, file.line_of(0), file.lines(1)) == (1, 1, "")


@pytest.mark.parametrize("seed", range(30))
def test_line_edits_leave_every_other_line_alone(seed):
    random = Random(seed)
    file = TextFile("a", random_text(random))
    lines = split_lines(file.text)
    chosen = random.sample(range(1, len(lines) + 1), min(3, len(lines)))

    patched = apply_line_edits(file.text.encode(), [file.replace_lines(line, line, "new\n") for line in chosen])

    assert patched.decode() == "".join("new\n" if number in chosen else line for number, line in enumerate(lines, 1))
