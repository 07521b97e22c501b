import hmac
import io
import json
from urllib.parse import urlencode

from tests.server.pulls import assert_reviewed_once, open_pull, until_checked
from tests.waiting import until


def signature(secret, body, digest="sha256"):
    return f"{digest}={hmac.new(secret.encode(), body, digest).hexdigest()}"


async def post(server, body, **headers):
    headers = {"X-GitHub-Event": "pull_request", "Content-Type": "application/json"} | headers
    present = {name: value for name, value in headers.items() if value is not None}
    status, _ = await server.request("/webhook", "POST", data=io.BytesIO(body), headers=present)
    return status


async def post_signed(server, body, **headers):
    signed = {"X-Hub-Signature-256": signature(server.github.webhook_secret, body)}
    return await post(server, body, **signed, **headers)


async def test_a_webhook_without_the_right_signature_does_nothing(github, server):
    open_pull(github)
    body = json.dumps(github.outbox[0].payload).encode()
    secret = github.webhook_secret
    wrong = [None, "", "sha256=", "sha256=é", signature("", body), signature("other", body), signature(secret, b"{}")]
    for given in *wrong, signature(secret, body, "sha1"):
        assert await post(server, body, **{"X-Hub-Signature-256": given}) == 401, given
    assert await post(server, body, **{"X-Hub-Signature": signature(secret, body, "sha1")}) == 401
    assert await post(server, b"not JSON") == 401
    assert not server.logged("job stored")
    assert {call.operation for call in github.calls} <= {"apps/list-webhook-deliveries"}


async def test_a_signed_event_that_cannot_be_read_is_logged_and_counted(github, new_server):
    open_pull(github)
    (event,) = github.outbox
    broken = event._replace(payload=event.payload | {"pull_request": {"number": 1}})
    await github.send(broken._replace(guid="missed"))
    server = await new_server().start()
    await until(lambda: server.logged("webhook cannot be read"))
    await github.send(broken._replace(guid="received"))
    await github.send(event._replace(payload=event.payload | {"action": "labeled"}))
    assert await post_signed(server, b"not JSON", **{"X-GitHub-Delivery": "garbled"}) == 400

    lines = server.logged("webhook cannot be read")
    assert [(line["delivery"], line["github_event"]) for line in lines] == [
        (delivery, "pull_request") for delivery in ("missed", "received", "garbled")
    ]
    assert lines[0]["reason"] == "it lacks the field 'head'"
    assert await server.metric("webhooks_total", result="unreadable") == 3
    assert await server.metric("webhooks_total", result="ignored") == 1


async def test_signed_bodies_of_every_shape(github, server):
    for body in b"", b"not JSON", b"[]", b"null", b"\xff\xfe\xfd", b"[" * 100_000:
        assert await post_signed(server, body) == 400, body[:10]
    assert await post_signed(server, b"{}", **{"X-GitHub-Event": None}) == 400
    for event in "ping", "pull_request", "installation", "star":
        for body in b"{}", b'{"action": "opened", "installation": 7, "pull_request": []}':
            assert await post_signed(server, body, **{"X-GitHub-Event": event}) == 200
    assert await post_signed(server, b" " * (26 * 2**20)) == 413

    large, form = open_pull(github), open_pull(github)
    first, second = (event.payload for event in github.outbox)
    assert await post_signed(server, json.dumps(first | {"padding": "x" * 5_000_000}).encode()) == 202
    encoded = urlencode({"payload": json.dumps(second)}).encode()
    assert await post_signed(server, encoded, **{"Content-Type": "application/x-www-form-urlencoded"}) == 202
    await until_checked(large, form)
    assert_reviewed_once(large, form)
