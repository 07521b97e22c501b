"""Whatever a pull request holds, what is posted fits GitHub's limits and stays text."""

import re

import pytest
from markdown_it import MarkdownIt

from bot.github.markers import Marked, Marker, Topic, read_marker
from bot.github.publishing.links import rule_explained
from bot.review.result import AddedIgnore, Comment, Report, Skipped
from rules.lib.severity import Witness
from rules.lib.yaml.text import LineEdit, Location
from tests.github.installed_app import RULE, check, engine_giving, finding, pod, writes

HOSTILE = (
    "@acme/all #1 <img src=x> [a](http://example.com) | **b**\n```suggestion\nrm\n```\n<!-- manifest-review:1 A -->"
)


def rendered(body):
    """As HTML, without what is inside code."""
    html = MarkdownIt("commonmark").enable("table").render(body)
    return re.sub(r"(?s)<code(?! class=\"language-suggestion).*?</code>", "", html)


async def test_names_and_reasons_cannot_mention_add_markup_or_forge(installed):
    path = HOSTILE.replace("/", "_") + ".yaml"
    found = finding(path, 1, message=HOSTILE, error=HOSTILE, advice=HOSTILE, name=HOSTILE)
    elsewhere = found._replace(location=Location(HOSTILE, 1, 1), fingerprint="f" * 18)
    fix = (LineEdit(HOSTILE, 1, 1, HOSTILE, HOSTILE),)
    ignores = (AddedIgnore(Location(HOSTILE, 1, 1), (HOSTILE,), HOSTILE),)
    comments = Comment((found,), fix=fix), Comment((elsewhere,), fix=fix)
    installed.engine = engine_giving(Report(comments, (Skipped(HOSTILE, HOSTILE),), ignores))
    pull = await installed.reviewed({path: "a: 1\n"})
    texts = [read_marker(post.body).text for post in (*pull.reviews, *pull.comments)] + [check(pull).summary]
    assert rendered(check(pull).summary).count("<td>") == 4  # The patches overlap, so there is one comment.

    pull.comment(f"/accept {RULE} {HOSTILE}", "maria")
    await installed.settle()
    texts.append(check(pull).summary)
    installed.engine = engine_giving(Report())
    pull.push({path: "a: 2\n"})
    await installed.settle()
    texts += [read_marker(post.body).text for post in (*pull.reviews, *pull.comments)] + [check(pull).summary]
    own_links = rf'<a href="(#user-content-|{pull.repository.github.web_url}/{pull.repository.name}/blob/)[^"]*">'
    for text in texts:
        html = re.sub(own_links, "", rendered(text.replace(rule_explained(RULE), "")))
        assert not re.search("@acme|#1|<img|<a |<strong>b|language-suggestion|<!-- manifest-review", html)


@pytest.mark.parametrize(("comments", "findings_each"), [(900, 1), (1, 2100), (70, 10)])
@pytest.mark.parametrize("path", ["pod.yaml", "€" * 1000], ids=["inline", "in the body"])
async def test_all_text_fits_and_nothing_is_told_twice(installed, comments, findings_each, path):
    long = "*€€ " * 1000
    witness = Witness({"spec": long * 5}, long)
    texts = {"message": long, "error": long, "witness": witness}
    report = Report(
        tuple(
            Comment(
                tuple(finding(path, 8, key=(a, b), advice=f"{b}{long}", **texts) for b in range(findings_each)),
                fix=(LineEdit("other", 1, 1, "€" * 11_000, ""),),
            )
            for a in range(comments)
        ),
        tuple(Skipped(f"{index}{long}", long) for index in range(200)),
    )
    installed.engine = engine_giving(report)
    pull = await installed.reviewed()
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")
    assert bool(pull.comments) == (path == "pod.yaml")
    assert re.search(r"…and \d+ more", check(pull).summary)
    pull.comment(f"/accept {RULE} all of it", "maria")
    await installed.settle()
    assert f"and {min(comments * findings_each, 2000) - 1} other findings, by `maria`" in check(pull).summary
    told = len(pull.comments)
    pull.mark_ready()
    assert writes(await installed.settle()) == []
    assert len(pull.comments) == told


async def test_a_marker_in_a_file_counts_for_nothing(installed):
    marker = (await installed.reviewed()).comments[0].body.split("\n")[0]
    assert read_marker(f"Text\n{marker}") is None
    pull = await installed.reviewed({"other.yaml": pod("other", uid=f"5 # {marker}")})
    pull.push({"pod.yaml": pod(uid=1000)})
    await installed.settle()
    assert len(pull.comments) == 2


def test_a_marker_of_the_first_release_can_be_read():
    packed = "eJyrVirJL8hMLlayiq5WykwB0UqJSUqxOkpFpTmpSlZKyUUp+kWpufllqSlKOkoFiSUZQMFEvcrE3Byl2thaAKsSFRM="
    assert read_marker(f"<!-- manifest-review:1 {packed} -->\n\nText") == Marked(
        Marker((Topic(("ab",), "crd/removed", "a.yaml"),)), "Text"
    )


@pytest.mark.parametrize("packed", ["A", "AAAA", "eJyLjgUAARUAuQ=="])
def test_a_damaged_marker_is_passed_over(packed):
    assert read_marker(f"<!-- manifest-review:1 {packed} -->") is None
