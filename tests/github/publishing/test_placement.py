import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.publishing.bodies import position_of
from bot.github.publishing.placement import Anchor, place_all
from bot.github.reading.diff import Diff
from bot.review.result import Comment
from rules.lib.yaml.text import LineEdit, apply_line_edits
from tests.fake_github import FakeGitHub, shapes
from tests.github.installed_app import finding

# New lines: 1 a, 2 B, 3 c, 4 e, and in another hunk 20 t, 21 U.
PATCH = "@@ -1,5 +1,4 @@\n a\n-b\n+B\n c\n-d\n e\n@@ -21,1 +20,2 @@\n t\n+U\n\\ No newline at end of file"
DIFF = Diff([{"filename": "f", "previous_filename": "old", "status": "renamed", "patch": PATCH}])


def placed(line, end_line=None, side="head", fix=()):
    found = finding("old" if side == "base" else "f", line, end_line, side=side)
    return place_all([Comment((found,), fix=tuple(LineEdit("f", *edit) for edit in fix))], DIFF)[0]


@pytest.mark.parametrize(
    ("lines", "side", "anchor"),
    [
        ((1, 4), "head", ("RIGHT", 2, 2)),
        ((3, 30), "head", ("RIGHT", 21, 21)),
        ((3, 3), "head", ("RIGHT", 3, 3)),
        ((10, 12), "head", None),
        ((4, 5), "base", ("LEFT", 4, 4)),
        ((5, 5), "base", ("RIGHT", 4, 4)),
    ],
)
def test_a_comment_stands_on_the_changed_lines_of_its_finding(lines, side, anchor):
    assert placed(*lines, side).anchor == (anchor and Anchor("f", *anchor))


@pytest.mark.parametrize(
    ("fix", "text"),
    [
        ([(2, 2, "", "B\n")], ""),
        ([(1, 1, "x\n", "a\n"), (3, 3, "y\n", "c\n")], None),
        ([(2, 2, "x\n", "B\n"), (3, 3, "y\n", "c\n")], "x\ny\n"),
        ([(21, 21, "V", "U")], "V"),
        ([(3, 4, "", "c\ne\n")], None),
        ([(4, 5, "", "e\nf\n")], None),
        ([(2, 2, "x\n", "something else\n")], None),
        ([(2, 2, "x\ry\n", "B\n")], None),
    ],
)
def test_a_suggestion_needs_unbroken_lines_of_one_hunk(fix, text):
    suggestion = placed(2, fix=fix).suggestion
    assert (suggestion and suggestion.text) == text


def test_of_two_suggestions_that_overlap_the_second_is_only_shown():
    comments = [Comment((finding("f", 2),), fix=(LineEdit("f", 2, 2, text, "B\n"),)) for text in ("x\n", "y\n")]
    assert [bool(item.suggestion) for item in place_all(comments, DIFF)] == [True, False]


_LINES = st.lists(st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ z", "\\ w", "c\u2028d"]), min_size=1, max_size=25)


def test_github_takes_every_anchor_and_a_suggestion_does_what_the_patch_does(tmp_path):
    repo = FakeGitHub(tmp_path).create_repository("acme/r", {"f": ""})
    applied = []

    @settings(derandomize=True, deadline=None, max_examples=100)
    @given(_LINES, _LINES, st.sampled_from(["head", "base"]), st.data())
    def holds(old, new, side, data):
        repo.commit({"f": "\n".join(old) + "\n"})
        content = "\n".join(new) + "\n"
        pull = repo.open_pull({"f": content})
        lines = re.findall(".*\n", content)
        edited = data.draw(st.sets(st.integers(1, len(new)), max_size=2))
        fix = tuple(LineEdit("f", line, line, "one\ntwo\n", lines[line - 1]) for line in sorted(edited))
        line = data.draw(st.integers(1, len(new if side == "head" else old)))
        comment = Comment((finding("f", line, line + data.draw(st.integers(0, 9)), side=side),), fix=fix)
        (item,) = place_all([comment], Diff(map(shapes.changed_file, pull.changed_files())))
        if item.anchor:
            body = f"```suggestion\n{item.suggestion.text}```" if item.suggestion else "Text"
            pull.add_review("bob", {"body": "Text", "comments": [position_of(item.anchor) | {"body": body}]})
        if item.suggestion:
            pull.apply_suggestion(pull.comments[0])
            assert pull.read("f").encode() == apply_line_edits(content.encode(), fix)
            applied.append(fix)

    holds()
    assert len(applied) >= 5
