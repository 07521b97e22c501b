import pytest

from rules.lib.kube.constraints import satisfies


@pytest.mark.parametrize(
    ("constraint", "inside", "outside"),
    [
        ("1.2.3", "1.2.3 v1.2.3+build", "1.2.4 1.2.3-rc.1"),
        ("2.x.x", "2.0.0 2.31.4", "1.9.9 3.0.0 2.1.0-beta"),
        ("1.2", "1.2.0 1.2.9", "1.3.0"),
        ("*", "0.0.1 9.0.0", "1.0.0-rc.1 latest"),
        ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
        ("~1", "1.9.0", "2.0.0"),
        ("^1.2.3", "1.9.0", "1.2.2 2.0.0"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        (">= 1.2, < 2", "1.2.0 1.9.9", "1.1.9 2.0.0"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1.2", "1.2.9", "1.3.0"),
        ("!=1.2.x", "1.3.0", "1.2.5"),
        (">=1.0.0-0", "1.0.0-rc.1 2.0.0", "0.9.0"),
        ("1.2 - 1.4.5 || 3.x", "1.2.0 1.4.5 3.1.0", "1.4.6 2.0.0"),
        ("soon", "", "1.0.0"),
        ("1.x || soon", "", "1.0.0"),
    ],
)
def test_constraints(constraint, inside, outside):
    versions = f"{inside} {outside}".split()
    assert [version for version in versions if satisfies(version, constraint)] == inside.split()
