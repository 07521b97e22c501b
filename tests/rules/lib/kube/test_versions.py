from itertools import pairwise

import pytest

from rules.lib.kube.versions import loose_version, minor_release, strict_version, version_order


def test_order():
    ordered = ["latest", "0.9", "v1.0.0-alpha", "1.0.0-rc9", "1.0.0-rc.10", "1.0.0", "1.0.0.2", "1.10.0", "2021.03.01"]
    assert all(version_order(low) < version_order(high) for low, high in pairwise(ordered))


@pytest.mark.parametrize(
    "text", ["1.28", "v1.28.0", "1.02.0", "1.2.3\n", "1.2.3-01", "1.2.1\u0663", "1.2." + "9" * 5000]
)
def test_what_is_not_strictly_a_version(text):
    assert strict_version(text) is None


def test_a_loose_version_is_completed():
    assert loose_version("v1.28+build") == strict_version("1.28.0")
    assert minor_release("v1.28.3") == (1, 28)
