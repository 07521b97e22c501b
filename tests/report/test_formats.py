import json
import subprocess
from random import Random

import pytest
from markdown_it import MarkdownIt

from bot.report.annotations import as_annotations
from bot.report.markdown import as_markdown, comment_body, prose
from bot.report.sarif import as_sarif
from bot.report.text import as_text
from bot.report.wording import patch_as_diff
from bot.review.result import Comment
from rules.lib.severity import Witness
from rules.lib.yaml.text import LineEdit
from tests.cli.shell import write
from tests.harness import fixed, review
from tests.samples import deployment, with_fixed_uid, with_known_user

HOSTILE = "x` @team #1 <img src=x> [a](https://example.com) \x1b[2J\n::error::forged\n```suggestion\n<!-- m -->"
HOSTILE_HEAD = {f"{HOSTILE}.yaml": with_fixed_uid(json.dumps(HOSTILE))}
MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])


def test_text_shows_the_source_and_the_patch():
    lines = as_text(review({"a.yaml": with_known_user(with_fixed_uid())})).splitlines()
    assert lines[0] == "a.yaml:14: warning security/fixed-uid"
    assert "     14 |         runAsUser: 1000" in lines
    assert "    -        runAsUser: 1000" in lines
    assert lines[-1] == "1 warning; 1 with a patch, which --fix applies."


def test_users_text_cannot_steer_a_terminal_or_a_runner():
    report = review(HOSTILE_HEAD)
    assert "\x1b" not in as_text(report)
    assert not [line for line in as_text(report).splitlines() if line.strip().startswith("::")]
    command, summary = as_annotations(report).splitlines()
    assert (command.split("::")[1].count(","), summary) == (3, "manifest-review: 1 warning")


def test_users_text_adds_no_markup_to_a_comment():
    def shape(report):
        tokens = MARKDOWN.parse(as_markdown(report))
        inline = [child for token in tokens for child in token.children or ()]
        assert not [token for token in inline if token.type == "text" and "@" in token.content]
        return [(token.type, token.info) for token in (*tokens, *inline)]

    assert shape(review(HOSTILE_HEAD)) == shape(review({"a.yaml": with_fixed_uid()}))


def test_any_message_renders_as_text_and_code_alone():
    pieces = [*"`*_[]()<>!#&\\~|-=+ \n", "@a", "#1", "1.", "http://a", "word", "    ", "&amp;"]
    paragraph = ["paragraph_open", "inline", "paragraph_close"]
    for seed in range(2000):
        message = "".join(Random(seed).choices(pieces, k=8))
        tokens = MARKDOWN.parse(prose(message))
        assert [token.type for token in tokens] == (paragraph if message.strip() else []), message
        for child in tokens[1].children if tokens else ():
            assert child.type == "code_inline" or (child.type == "text" and "@a" not in child.content), message


def test_a_suggestion_is_fenced_beyond_its_content_and_has_no_carriage_return():
    (comment,) = review({"a.yaml": with_known_user(with_fixed_uid())}).comments
    body = comment_body(comment, LineEdit("a.yaml", 1, 1, "a: '````'\r\n", ""))
    assert body.endswith("`````suggestion\na: '````'\n`````")


def test_a_comment_fits_github_whatever_it_holds():
    (comment,) = review({"a.yaml": with_fixed_uid()}).comments
    findings = tuple(
        comment.lead._replace(
            message=huge, advice=huge, error=huge, source_line=huge, witness=Witness({"a": huge}, huge)
        )
        for huge in ("*" * 100_000, *(f"{n}`" + "<" * 100_000 for n in range(50)))
    )
    assert len(comment_body(Comment(findings, fix=(LineEdit("a", 1, 1, "x" * 11_000, ""),)))) < 60_000


@pytest.mark.parametrize(
    "text",
    [with_fixed_uid(), deployment().replace("        runAsNonRoot: true\n", "")],
    ids=["deletion", "insertion"],
)
def test_a_patch_applies_as_a_diff_and_as_a_sarif_fix(tmp_path, text):
    head = {"a.yaml": with_known_user(text)}
    report = review(head)
    wanted = fixed(head, report.findings[0])["a.yaml"]

    diff = patch_as_diff(report.findings[0].fix)
    subprocess.run(["git", "apply", "--unidiff-zero"], input=diff, text=True, cwd=write(tmp_path, head), check=True)
    assert (tmp_path / "a.yaml").read_text() == wanted

    (result,) = json.loads(as_sarif(report))["runs"][0]["results"]
    (replacement,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    region, lines = replacement["deletedRegion"], head["a.yaml"].splitlines(keepends=True)
    lines[region["startLine"] - 1 : region["endLine"] - 1] = [replacement["insertedContent"]["text"]]
    assert "".join(lines) == wanted


def test_sarif_has_help_and_a_fingerprint_that_outlasts_moved_lines():
    def run(text):
        return json.loads(as_sarif(review({"my app.yaml": text})))["runs"][0]

    first, moved = run(with_fixed_uid()), run("\n\n" + with_fixed_uid())
    (result,) = first["results"]
    assert "OpenShift" in first["tool"]["driver"]["rules"][result["ruleIndex"]]["help"]["markdown"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app.yaml"},
        "region": {"startLine": 14, "endLine": 14},
    }
    assert result["partialFingerprints"] == moved["results"][0]["partialFingerprints"]
    assert list(result["partialFingerprints"]) == ["manifestReview/v1"]
    assert run(deployment())["results"] == []
