import json

import pytest

from bot.server.logs import keep_secret, redact


@pytest.mark.parametrize(
    "text",
    [
        "Bearer ghs_HUSH0123",
        "Bearer eyJhbGc.eyJHUSH.c2ln",
        "-----BEGIN RSA PRIVATE KEY-----\nHUSH\n-----END RSA PRIVATE KEY-----",
        "postgresql://user:HUSH@host/name",
        "postgresql://host/name?sslmode=require&password=HUSH",
        "POST /app-manifests/HUSH/conversions",
        'the secret is "quoted HUSH"',
    ],
)
def test_a_secret_is_hidden_and_the_line_stays_json(text):
    keep_secret('"quoted HUSH"')
    assert "HUSH" not in redact(text)
    assert json.loads(redact(json.dumps({"event": text, "level": "error"}))) == {
        "event": redact(text),
        "level": "error",
    }


def test_ordinary_lines_are_untouched():
    line = json.dumps({"url": "http://127.0.0.1:3000", "by": "a@example.com", "repository": "acme/highs_lows"})
    assert redact(line) == line
