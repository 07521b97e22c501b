"""Installed outside the checkout, every command works, with its data files and pages."""

import asyncio
import re
import sys

import pytest
from aiohttp import ClientSession, CookieJar

from tests.cli.shell import run, write
from tests.fake_github import FakeGitHub
from tests.server import process
from tests.server.pulls import RULE, assert_reviewed_once, open_pull, until_checked
from tests.waiting import until

OLD_API = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: old}\n"


def succeed(folder, *arguments, **options):
    done = run(folder, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, folder, published, offline_pip):
    def pip(*arguments):
        succeed(folder, "-m", "pip", *arguments, command=sys.executable, **offline_pip)

    requirement = f"git+{published.as_uri()}"
    if source == "wheel":
        pip("wheel", "--no-deps", published)
        (requirement,) = folder.glob("*.whl")
    succeed(folder, "-m", "venv", "--without-pip", "venv", command=sys.executable)
    pip("--python", "venv/bin/python", "install", "--no-compile", requirement)
    return folder / "venv/bin/manifest-review"


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_every_command(source, tmp_path, published, offline_pip, monkeypatch):
    command = install(source, tmp_path, published, offline_pip)
    elsewhere = write(tmp_path / "elsewhere", {"old.yaml": OLD_API})

    assert "api/removed-version" in run(elsewhere, "check", command=command).stdout
    demo = run(published / "examples", "check", "--base", "base", "head", "--format", "markdown", command=command)
    assert "A resource that shows it" in demo.stdout
    assert "Why it matters" in succeed(elsewhere, "rules", RULE, command=command)

    monkeypatch.setattr(process, "COMMAND", command)
    async with FakeGitHub(tmp_path) as github:
        pull = open_pull(github)
        url = f"https://github.com/acme/app-0/pull/{pull.number}"
        variables = {"GITHUB_API_URL": github.api_url, "GITHUB_TOKEN": github.personal_token("maria")}
        assert RULE in (await asyncio.to_thread(run, elsewhere, "review", url, command=command, **variables)).stdout
        assert "PostgreSQL" in run(elsewhere, "worker", command=command, **github.environment()).stderr

        fresh = process.Server(
            github, write(tmp_path / "fresh", {".keep": ""}), APP_ID="", PRIVATE_KEY="", WEBHOOK_SECRET=""
        )
        configured = process.Server(github, elsewhere)
        try:
            await fresh.start()
            link = await until(lambda: re.search(r"\?token=\S+", fresh.output))
            # The link trades its token for a cookie, which a jar keeps for an IP address only if told to.
            async with ClientSession(cookie_jar=CookieJar(unsafe=True)) as browser:
                page = await browser.get(f"{fresh.url}/{link[0]}")
                assert (page.status, "Merge queues" in await page.text()) == (200, True)
            await configured.start()
            await github.deliver()
            await until_checked(pull)
            assert_reviewed_once(pull)
        finally:
            await fresh.kill()
            await configured.kill()
