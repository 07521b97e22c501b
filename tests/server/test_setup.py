import re
import stat
from pathlib import Path

import pytest
import yaml
from playwright.async_api import async_playwright, expect

from bot.github.events import EVENTS
from bot.server import manifest
from bot.server.credentials import SAVED_FILE
from tests.fake_github.server import LEAST_PERMISSIONS
from tests.programs import require
from tests.server.pulls import assert_reviewed_once, open_pull, until_checked
from tests.waiting import PATIENCE, until

APP_YML = yaml.safe_load((Path(__file__).parents[2] / "app.yml").read_text())


@pytest.fixture
async def server(new_server):
    server = await new_server(APP_ID="", PRIVATE_KEY="", WEBHOOK_SECRET="").start()
    server.link = (await until(lambda: re.search(r"open (\S+token=\S+)", server.output)))[1]
    return server


@pytest.fixture
async def page():
    chromium = require("chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": 1000, "height": 700})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield page
        await browser.close()


@pytest.fixture
def look(page, tmp_path):
    """Checks a page's heading and that it fits a phone, and leaves screenshots in the test's folder."""

    async def at(heading, name):
        await expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
        for width, scheme in (375, "dark"), (1000, "light"):
            await page.set_viewport_size({"width": width, "height": 700})
            await page.emulate_media(color_scheme=scheme)
            assert await page.evaluate("document.documentElement.scrollWidth") <= width
            await page.screenshot(path=tmp_path / f"{name}-{scheme}.png", full_page=True)

    return at


async def press(page, *buttons):
    for name in buttons:
        await page.get_by_role("button", name=name).click()


def test_app_yml_asks_for_just_what_is_used_and_explained():
    assert APP_YML["default_permissions"] == LEAST_PERMISSIONS
    assert APP_YML["default_permissions"].keys() == manifest.REASONS.keys()
    assert set(APP_YML["default_events"]) == set(EVENTS)


@pytest.mark.parametrize(
    "host", ["localhost:3000", "app.localhost", "127.0.0.1:3000", "[::1]", "localhost.example.com"]
)
def test_a_webhook_address_that_github_would_refuse_is_caught_first(host):
    problems = manifest.Choices("ours", f"http://{host}/webhook").problems("https://github.com")
    assert ("webhook_url" in problems) == (host != "localhost.example.com")


async def test_from_no_credentials_to_a_first_review(github, server, page, look):
    await page.goto(server.url)
    await look("not set up yet", "locked")
    await page.get_by_label("Set-up token").fill(server.link.partition("token=")[2])
    await press(page, "Unlock")
    await look("Set up the GitHub App", "setup")
    assert page.url == f"{server.url}/"
    await expect(page.get_by_label("Resolve the threads")).not_to_be_checked()
    await press(page, "Continue")
    await look("Register it on GitHub", "confirm")
    await press(page, "Register on GitHub", "Create GitHub App")
    await look("is running", "done")
    callback = page.url

    (registered,) = github.manifests
    assert APP_YML.items() <= registered.items()
    assert registered["hook_attributes"] == {"url": f"{server.url}/webhook"}
    assert stat.S_IMODE((server.folder / SAVED_FILE).stat().st_mode) == 0o600
    assert (await page.get_by_role("link", name="Install").get_attribute("href")).endswith("/installations/new")
    shown = await page.content()

    pull = open_pull(github)
    await github.deliver()
    await server.until_done(1)
    assert_reviewed_once(pull)
    await page.goto(server.link)
    await look("Reviewing pull requests", "status")
    await expect(page.locator("dt:text('Reviewed') + dd")).to_have_text("1")
    assert (await page.goto(callback)).status == 404
    assert (await server.request("/setup", "POST"))[0] == 404
    for secret in github.webhook_secret, github.private_key.splitlines()[1]:
        assert secret not in shown + await page.content() + server.output

    await server.kill()
    await server.start()
    after_restart = open_pull(github)
    await github.deliver()
    await until_checked(after_restart)
    assert "token=" not in server.output


async def test_choices_mistakes_and_a_failed_exchange(github, server, page, look):
    github.issues_webhook_secret = False
    await page.goto(server.link)
    await page.get_by_label("Name", exact=True).fill('<b>"ours"</b>')
    await page.get_by_label("Organisation").fill("acme/../other")
    await page.get_by_label("Webhook URL").fill("review.example.com")
    await page.get_by_label("Resolve the threads").check()
    await press(page, "Continue")
    await expect(page.get_by_role("alert")).to_have_count(2)
    await look("Set up the GitHub App", "mistakes")

    await page.get_by_label("Organisation").fill("acme")
    await page.get_by_label("Webhook URL").fill("https://review.example.com")
    await press(page, "Continue")
    await expect(page.get_by_role("cell", name='<b>"ours"</b>')).to_be_visible()
    github.fail("apps/create-from-manifest", 502)
    await press(page, "Register on GitHub")
    await page.wait_for_url(f"{github.web_url}/organizations/acme/settings/apps/new?*")
    await press(page, "Create GitHub App")
    await look("did not arrive", "failed")
    assert not (server.folder / SAVED_FILE).exists()

    await page.reload()
    await look("is running", "done")
    (registered,) = github.manifests
    assert registered["name"] == '<b>"ours"</b>'
    assert registered["default_permissions"] == LEAST_PERMISSIONS | {"contents": "write"}
    assert registered["hook_attributes"] == {"url": "https://review.example.com/webhook"}
    open_pull(github)
    assert [delivery.status for delivery in await github.deliver()] == [202]  # With the secret that the server chose.


async def test_nobody_else_can_set_it_up_or_send_it_webhooks(github, server):
    owner = {"manifest-review-setup": server.link.partition("token=")[2]}
    stranger = {"manifest-review-setup": "guess"}
    _, form = await server.request("/", cookies=owner)
    state = re.search(r'name="state" value="(.+?)"', form)[1]

    for path, status in ("/", 200), ("/?token=", 403), ("/?token=é", 403):
        answer, text = await server.request(path, cookies=stranger)
        assert answer == status
        assert state not in text
    for cookies, given in ({}, state), (stranger, state), (owner, ""), (owner, "guess"):
        assert (await server.request("/setup", "POST", cookies=cookies, data={"state": given}))[0] == 403
        assert (await server.request(f"/setup/callback?code=abc&state={given}", cookies=cookies))[0] == 403
    assert (await server.request(f"/setup/callback?code=../app&state={state}", cookies=owner))[0] == 400

    open_pull(github)
    assert [delivery.status for delivery in await github.deliver()] == [403]
    assert not github.calls
    assert (await server.request("/healthz"))[0] == 200
