import pytest

from rules.lib.kube.olm.ranges import parse_range, respelled_range
from rules.lib.kube.versions import strict_version


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        (">=1.0.0 <1.2.0", "1.2.0-rc.1", "1.2.0"),
        (">= 1.0.0  < 1.2.0", "1.0.0", "0.9.0"),
        ("<1.0.0 || >2.0.0 !2.1.0", "2.2.0", "2.1.0"),
        ("1.2.x", "1.2.9", "1.3.0"),
        ("<=1.x", "1.9.0", "2.0.0"),
        (">1.2.x", "1.3.0", "1.2.9"),
        (">=4.1.0-0 <4.2.0-next", "4.1.0-1", "4.2.0"),
    ],
)
def test_what_a_range_holds(text, inside, outside):
    assert parse_range(text).holds(strict_version(inside))
    assert not parse_range(text).holds(strict_version(outside))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (">=v1.0.0 <v1.2.0", ">=1.0.0 <1.2.0"),
        (">=1.0.0, <1.2.0", ">=1.0.0 <1.2.0"),
        (">=1.0.0<1.2.0", ">=1.0.0 <1.2.0"),
        (">=1.0 <1.2", ">=1.0.0 <1.2.0"),
        ("<=1.2", None),
        ("^1.0.0", None),
        ("|| <1.0.0", None),
        ("*", None),
    ],
)
def test_other_dialects_are_refused(text, meant):
    assert parse_range(text) is None
    assert respelled_range(text) == meant
