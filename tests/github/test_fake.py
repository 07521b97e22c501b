"""The fake must refuse what GitHub refuses, or the other tests prove nothing."""

import time

import jwt
import pytest

from bot.github.api.client import Api, Token
from bot.github.api.errors import Refused, Unavailable

LINES = [f"line {number}\n" for number in range(1, 41)]
CHANGED = "".join(["first\n", *LINES[1:39], "last\n"])


@pytest.fixture
def pull(github):
    return github.create_repository("acme/r", {"f": "".join(LINES), "same": "x\n"}).open_pull({"f": CHANGED})


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ({"line": 20}, "line must be part of the diff"),
        ({"line": 2, "side": "LEFT"}, "line must be part of the diff"),
        ({"line": 40, "start_line": 1}, "same hunk"),
        ({"line": 2, "start_line": 2}, "must precede"),
        ({"line": 1, "path": "same"}, "Path could not be resolved"),
        ({"line": 1, "body": "x" * 65_537}, "too long"),
    ],
)
async def test_one_bad_comment_refuses_the_whole_review(app, pull, comment, message):
    good = {"path": "f", "line": 1, "body": "Text"}
    request = {"event": "COMMENT", "body": "Text", "comments": [good, good | comment]}
    with pytest.raises(Refused, match=message):
        await app.installation(1).write("POST", "/repos/acme/r/pulls/1/reviews", request)
    assert pull.reviews == []


@pytest.mark.parametrize("output", [{"summary": "€" * 22_000}, {"annotations": [{}] * 51}])
async def test_a_check_run_has_limits(app, pull, output):
    request = {"name": "n", "head_sha": pull.head, "output": {"title": "t", "summary": "s"} | output}
    with pytest.raises(Refused, match="422"):
        await app.installation(1).write("POST", "/repos/acme/r/check-runs", request)


async def test_permissions_count_and_only_an_app_makes_check_runs(github, app, pull):
    github.installation.permissions["checks"] = "read"
    for api in (app.installation(1), Api(app.host, Token(github.personal_token("maria")))):
        with pytest.raises(Refused, match="403"):
            await api.write("POST", "/repos/acme/r/check-runs", {"name": "n", "head_sha": pull.head})


@pytest.mark.parametrize(("issuer", "seconds"), [("1", 60), ("4242", -10), ("4242", 3600)])
async def test_a_jwt_must_be_the_apps_and_short_lived(github, app, issuer, seconds):
    claims = {"iss": issuer, "iat": int(time.time()) - 60, "exp": int(time.time()) + seconds}
    with pytest.raises(Refused, match="401"):
        await Api(app.host, Token(jwt.encode(claims, github.private_key, "RS256"))).get("/app")


async def test_a_query_must_fit_the_schema(app):
    with pytest.raises(Unavailable, match="Cannot query field"):
        await app.installation(1).graphql("{ viewer { shoeSize } }", {})
