import json

import pytest

from bot.cli.selection import selection
from bot.errors import UserError
from tests.cli.shell import found, run, write
from tests.samples import deployment, with_known_user

HOST, UID, WILDCARD = RULES = "security/host-namespaces", "security/fixed-uid", "rbac/wildcard"
BOTH = with_known_user(deployment(pod="hostNetwork: true\n", security="runAsUser: 1000\n"))


@pytest.mark.parametrize(
    ("select", "ignore", "wanted"),
    [
        ([UID], [], [UID]),
        ([UID, "rbac"], [], [UID, WILDCARD]),
        ([f"{UID}, rbac/*"], [], [UID, WILDCARD]),
        ([], ["security/"], [WILDCARD]),
        (["security"], [UID], [HOST]),
        ([UID], ["security"], [UID]),
        ([UID], [UID], []),
    ],
)
def test_an_id_goes_before_a_family_and_ignore_before_select(select, ignore, wanted):
    assert list(filter(selection(select, ignore), RULES)) == wanted


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("security/fixed-uuid", f"{UID}?"),
        ("fixed-uid", f"{UID}?"),
        ("security/wildcard", f"{WILDCARD}?"),
        ("RBAC", "mean rbac?"),
        ("secruity", "mean security?"),
        ("", "lists them"),
    ],
)
def test_an_unknown_name_gets_the_nearest(name, hint):
    with pytest.raises(UserError) as raised:
        selection([], [name])
    assert str(raised.value).endswith(hint)


def test_the_selection_decides_the_findings_and_the_status(tmp_path):
    write(tmp_path, {"a.yaml": BOTH})
    assert found(tmp_path, "--select", HOST) == [(HOST, "a.yaml")]
    assert run(tmp_path, "check", "--ignore", HOST).returncode == 0
    refused = run(tmp_path, "check", "--select", "fixed-uid")
    assert (refused.returncode, refused.stdout) == (2, "")


def test_fix_applies_only_the_selected_patches(tmp_path):
    write(tmp_path, {"a.yaml": BOTH})
    run(tmp_path, "check", "--fix", "--ignore", UID)
    assert (tmp_path / "a.yaml").read_text() == BOTH
    run(tmp_path, "check", "--fix", "--select", UID)
    assert (tmp_path / "a.yaml").read_text() == BOTH.replace("        runAsUser: 1000\n", "")


def test_a_file_that_does_not_parse_is_listed_where_its_rule_is_left_out(tmp_path):
    write(tmp_path, {"a.yaml": deployment() + "  bad: [\n"})
    report = json.loads(run(tmp_path, "check", "--format", "json", "--ignore", "yaml").stdout)
    assert (report["findings"], [entry["path"] for entry in report["skipped"]]) == ([], ["a.yaml"])
