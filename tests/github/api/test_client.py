import asyncio
import base64

import pytest

from bot.errors import UserError
from bot.github.api.app import App
from bot.github.api.client import Host
from bot.github.api.errors import RateLimited, Refused, Unavailable


@pytest.mark.parametrize(
    ("api_url", "graphql_url"),
    [
        ("https://api.github.com", "https://api.github.com/graphql"),
        ("https://git.example.com/api/v3/", "https://git.example.com/api/graphql"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
    ],
)
def test_graphql_is_on_the_same_host(api_url, graphql_url):
    assert Host(None, api_url).graphql_url == graphql_url


@pytest.mark.parametrize(
    "stored", [lambda key: key.replace("\n", "\\n"), lambda key: base64.b64encode(key.encode()).decode()]
)
async def test_the_key_may_be_stored_on_one_line(github, app, stored):
    assert (await App(app.host, github.app_id, stored(github.private_key)).api.get("/app"))["id"] == int(github.app_id)


@pytest.mark.parametrize("key", ["", "é", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----"])
def test_a_bad_key_is_named_and_not_quoted(key):
    with pytest.raises(UserError, match="private key") as error:
        App(Host(None), "1", key)
    assert "hunter2" not in str(error.value)


async def test_calls_at_once_share_a_token_until_it_is_forgotten(github, app):
    github.create_repository("acme/r", {"a": "b"})
    for tokens in (1, 2):
        await asyncio.gather(*(app.installation(1).get("/repos/acme/r/git/ref/heads/main") for _ in range(5)))
        assert len(github.tokens) == tokens
        app.forget(1)


async def test_reads_are_retried_a_bounded_number_of_times_and_every_call_is_counted(github, app):
    counted = []
    app = App(app.host._replace(on_call=lambda *call: counted.append(call)), github.app_id, github.private_key)
    github.fail("*", 520, times=9)
    with pytest.raises(Unavailable, match="520"):
        await app.api.get("/app")
    assert counted == [("GET", 520)] * 4


async def test_a_write_is_sent_once(github, app):
    github.fail("*", "reset")
    with pytest.raises(Unavailable):
        await app.api.write("PATCH", "/app/hook/config", {"secret": "s"})
    assert len(github.calls) == 1


async def test_a_refusal_is_not_retried(github, app):
    with pytest.raises(Refused, match="404: Not Found"):
        await app.installation(99).get("/repos/acme/r/git/ref/heads/main")
    assert len(github.calls) == 1


async def test_calls_go_on_once_a_rate_limit_has_lifted(github, app):
    github.fail("*", "secondary-limit", wait=1)
    with pytest.raises(RateLimited) as limit:
        await app.api.get("/app")
    await asyncio.sleep(limit.value.wait + 0.01)
    assert await app.api.get("/app")
