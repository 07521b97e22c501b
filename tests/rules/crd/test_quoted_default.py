import json

import pytest

from tests.harness import review, rules_of
from tests.rules.crd.builders import PATH, crd, field, version


def defaulting(value):
    return {PATH: crd(version(field(f"type: string, default: {json.dumps(value)}")))}


@pytest.mark.parametrize(
    ("value", "is_reported"),
    [("'10s'", True), ('"info"', True), ("10s", False), ("'self'", False), ('""', False), ("'a' or 'b'", False)],
)
def test_default(value, is_reported):
    assert rules_of(review(defaulting(value))) == ["crd/quoted-default"] * is_reported


def test_default_of_an_existing_field_is_one_comment():
    report = review(defaulting("'10s'"), {PATH: crd(version(field("type: string")))})

    assert (len(report.comments), rules_of(report)) == (1, ["crd/default-changed", "crd/quoted-default"])
