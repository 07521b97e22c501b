import asyncio
import subprocess

import pytest

from bot.config import CONFIG_PATH
from bot.errors import UserError
from bot.github.command_line import check_api_url, review_url
from tests.github.installed_app import RULE, pod, writes
from tests.samples import crd
from tests.server.process import COMMAND

URL = "https://github.com/acme/operator/pull/1"


@pytest.fixture
def pull(installed, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", installed.github.api_url)
    monkeypatch.setenv("GITHUB_TOKEN", installed.github.personal_token("maria"))
    return installed.repo.open_pull({"pod.yaml": pod(uid=1000)})


def run(url=URL, post=False):
    return asyncio.to_thread(review_url, url, post=post)


def run_command(*arguments):
    return asyncio.to_thread(subprocess.run, [COMMAND, "review", URL, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("format", "mark"),
    [
        ("text", "pod.yaml:8"),
        ("json", '"findings"'),
        ("markdown", "```suggestion"),
        ("sarif", '"ruleId"'),
        ("github", "::error "),
    ],
)
async def test_the_command_prints_each_format(pull, format, mark):
    done = await run_command("--format", format)
    assert (done.returncode, done.stderr) == (1, "")
    assert mark in done.stdout
    assert RULE in done.stdout


async def test_the_command_says_in_one_line_that_a_token_is_bad(pull, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "ghp_wrong")
    done = await run_command()
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "manifest-review: GitHub refused GITHUB_TOKEN: it is wrong or has expired\n"


async def test_it_only_reads_unless_told_to_post(github, pull):
    pull.close()
    report = await run(f"{URL}/files#diff-1")
    assert [finding.rule for finding in report.findings] == [RULE]
    assert writes(github.calls) == []


async def test_a_merged_pull_request_is_not_excused_by_the_release_that_holds_it(installed, pull):
    installed.repo.commit({"crd.yaml": crd("colour", "size")})
    installed.repo.open_pull({"crd.yaml": crd("size")}).close()
    installed.repo.commit({"crd.yaml": crd("size")})
    installed.repo.tag("v1.0.0")
    report = await run("https://github.com/acme/operator/pull/2")
    assert [(finding.rule, finding.severity) for finding in report.findings] == [("crd/field-removed", "error")]


async def test_posting_twice_gives_one_review_and_no_check_run(github, pull):
    await run(post=True)
    await run(post=True)
    assert writes(github.calls) == ["pulls/create-review"]
    assert [comment.user for comment in pull.comments] == ["maria"]


async def test_a_persons_pending_review_is_kept(pull):
    pull.add_review("maria", {"body": "My notes"})
    with pytest.raises(UserError, match="one pending review"):
        await run(post=True)
    assert [review.body for review in pull.reviews] == ["My notes"]


async def test_a_bad_configuration_is_an_error(installed, pull):
    installed.repo.commit({CONFIG_PATH: "failon: never\n"})
    with pytest.raises(UserError, match="failOn"):
        await run()


@pytest.mark.parametrize(
    ("url", "environment", "message"),
    [
        ("acme/operator#1", {}, "not the URL of a pull request"),
        ("https://github.com/acme/operator/issues/1", {}, "not the URL of a pull request"),
        ("https://github.com/acme/operator/pull/2", {}, "no pull request acme/operator#2"),
        ("https://github.com/acme/missing/pull/1", {}, "no pull request acme/missing#1"),
        (URL, {"GITHUB_TOKEN": ""}, "set GITHUB_TOKEN"),
        (URL, {"GITHUB_TOKEN": "a\nb"}, "set GITHUB_TOKEN"),
        (URL, {"GITHUB_API_URL": "nonsense"}, "GITHUB_API_URL must be a URL"),
    ],
)
async def test_a_mistake_gets_one_clear_line(pull, monkeypatch, url, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=message):
        await run(url)


@pytest.mark.parametrize(
    ("web_host", "api_url"),
    [
        ("github.com", "https://api.github.com"),
        ("git.example.com", "https://git.example.com/api/v3"),
        ("acme.ghe.com", "https://api.acme.ghe.com"),
    ],
)
def test_the_api_must_be_that_of_the_urls_host(web_host, api_url):
    check_api_url(api_url, web_host)
    with pytest.raises(UserError, match="the pull request is on other"):
        check_api_url(api_url, f"other.{web_host}")
