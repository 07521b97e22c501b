"""Only a safe patch can be clicked, also in a comment that was posted before."""

import pytest
from msgspec import structs

from bot.github.markers import read_marker
from bot.review.result import Comment, Report, UnsafeFix
from rules.lib.yaml.text import LineEdit
from tests.github.installed_app import engine_giving, finding, writes

TEXT = "a: 1\nb: 2\n"
FIRST, SECOND = LineEdit("new.yaml", 1, 1, "a: 0\n", "a: 1\n"), LineEdit("new.yaml", 2, 2, "b: 0\n", "b: 2\n")
CONDITION = "Only if it is known."
SAFE = finding("new.yaml", 1, fix=(FIRST,))
UNSAFE = finding("new.yaml", 2, unsafe_fix=UnsafeFix(CONDITION, (SECOND,)))


def giving(*findings):
    return engine_giving(Report((Comment(findings, fix=findings[0].fix),)))


async def pushed_again(installed, pull, engine):
    installed.engine = engine
    pull.push({"other.yaml": f"# {pull.head}\n"})
    return writes(await installed.settle())


def as_the_first_release_wrote_it(comment):
    marked = read_marker(comment.body)
    topics = tuple(structs.replace(topic, clickable=()) for topic in marked.marker.topics)
    comment.body = marked._replace(marker=structs.replace(marked.marker, topics=topics)).body


async def test_a_comment_with_both_tiers_suggests_the_safe_patch_and_keeps_it(installed):
    installed.engine = giving(SAFE, UNSAFE)
    pull = await installed.reviewed({"new.yaml": TEXT})
    (comment,) = pull.comments
    posted = comment.body
    assert CONDITION in posted
    assert "+b: 0" in posted

    await pushed_again(installed, pull, installed.engine)
    assert comment.body == posted
    pull.apply_suggestion(comment)
    assert pull.read("new.yaml") == "a: 0\nb: 2\n"


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("now", [UnsafeFix(CONDITION, (FIRST,)), None], ids=["unsafe", "no patch"])
async def test_a_suggestion_that_is_no_longer_safe_is_taken_back_once(installed, is_old, now):
    installed.engine = giving(SAFE)
    pull = await installed.reviewed({"new.yaml": TEXT})
    if is_old:
        as_the_first_release_wrote_it(pull.comments[0])

    await pushed_again(installed, pull, giving(SAFE._replace(fix=(), unsafe_fix=now)))

    (comment,) = pull.comments
    assert ("```suggestion" in comment.body, CONDITION in comment.body) == (False, bool(now))
    assert await pushed_again(installed, pull, installed.engine) == ["checks/create"]


@pytest.mark.parametrize(("text", "stays"), [("a: 0\n", True), ("a: 9\n", False)])
async def test_an_old_suggestion_stays_only_if_it_is_the_safe_patch(installed, text, stays):
    installed.engine = giving(SAFE)
    pull = await installed.reviewed({"new.yaml": TEXT})
    as_the_first_release_wrote_it(pull.comments[0])

    await pushed_again(installed, pull, giving(SAFE._replace(fix=(FIRST._replace(text=text),))))

    assert ("```suggestion" in pull.comments[0].body) == stays
