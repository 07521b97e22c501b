import json

from tests.cli.shell import run, write
from tests.programs import require
from tests.samples import CONFIG, deployment, on_host_network, with_fixed_uid


def test_the_account_goes_to_standard_error_and_leaves_the_report_as_it_is(tmp_path):
    write(tmp_path, {"a.yaml": with_fixed_uid(r'"web\e[2J"')})
    plain, verbose = (run(tmp_path, "check", "--format", "json", *flag) for flag in ([], ["--verbose"]))
    assert (plain.stdout, plain.stderr) == (verbose.stdout, "")
    assert verbose.stderr.startswith("reviewed: plain files in ., 1 object\npatch unsafe: a.yaml:14 security/fixed-uid")
    assert "\x1b" not in verbose.stderr


def test_notices_are_in_full_only_on_request(tmp_path):
    write(tmp_path, {"tests/a.yaml": on_host_network()})
    brief, full = (run(tmp_path, "check", *flag).stdout for flag in ([], ["--verbose"]))
    assert "tests/a.yaml:13: notice security/host-namespaces" in brief
    assert "--verbose" in brief
    assert ["13 | " in text for text in (brief, full)] == [False, True]


def test_each_variant_is_listed_with_what_was_not_seen(tmp_path):
    require("helm")
    chart = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
    dependency = "dependencies: [{name: db, version: 1.0.0, repository: 'https://example.com'}]\n"
    template = deployment("{{ .Values.name | default `web` }}")
    files = {"Chart.yaml": chart + dependency, "templates/a.yaml": template, "ci/big-values.yaml": "name: big\n"}
    write(tmp_path, {CONFIG: "helm: {values: {web: [ci/big-values.yaml]}}"})
    done = run(write(tmp_path, {f"web/{path}": text for path, text in files.items()}), "check", "-v", "--format=json")
    assert json.loads(done.stdout)["reviewed"] == [
        {"kind": "chart", "path": "web", "variant": variant, "objects": 1} for variant in ("", "web/ci/big-values.yaml")
    ]
    assert "reviewed: chart web with web/ci/big-values.yaml, 1 object\n" in done.stderr
    assert "  not seen: web/Chart.yaml: " in done.stderr
