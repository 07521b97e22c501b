import json

import pytest

from bot.config import CONFIG_PATH, ConfigError
from bot.render.helm.relevant_values import MOST_FILES
from bot.render.helm.siblings import MOST_USERS
from tests.harness import review
from tests.render.helm.charts import chart, config_map, depends_on, places, reasons

NO_RENDER = {CONFIG_PATH: "render: false"}


def small(body="x", values="", files=None, **more):
    return chart(files, values=values, template=config_map(f"  a: {body}"), **more)


def variants(report):
    return [unit.variant for unit in report.reviewed if unit.kind == "chart" and not unit.variant.startswith("-")]


def test_a_new_values_file_is_told_only_what_it_brings():
    base = chart(values="securityContext: {runAsUser: 1000}\n")
    report = review(base | {"web/values-prod.yaml": "hostNetwork: true\n"}, base)
    assert places(report) == [("security/host-namespaces", "web/values-prod.yaml", 1)]


def test_a_privilege_that_only_the_charts_tests_ask_for_is_a_notice():
    report = review(chart({"ci/host-values.yaml": "hostNetwork: true\n"}), chart())
    assert [(each.rule, each.severity) for each in report.findings] == [("security/host-namespaces", "notice")]


def test_a_values_file_that_rendered_and_now_meets_a_fail_is_an_error():
    files = {"ci/old.yaml": "legacy: true", "ci/broken.yaml": "broken: true"}
    body = '{{ if .Values.broken }}{{ fail "never" }}{{ end }}x'
    report = review(
        small(body + '{{ if .Values.legacy }}{{ fail "gone" }}{{ end }}', files=files), small(body, files=files)
    )
    [finding] = report.findings
    assert (finding.rule, finding.severity) == ("render/failed", "error")
    assert "web/ci/old.yaml" in finding.message
    assert "web/ci/broken.yaml" not in variants(report)


def test_of_many_values_files_those_that_bear_on_the_change_are_rendered():
    files = {f"ci/{count}.yaml": f"other: {count}" for count in range(MOST_FILES + 1)} | {"ci/z.yaml": "deep: true"}
    body = "{{ .Values.other }}x\n{{ if .Values.deep }}\n  b: %s\n{{ end }}"
    base, head = (small(body % word, files=files) for word in ("old", "new"))
    assert variants(review(head, base)) == ["", "web/ci/z.yaml"]
    report = review(small("{{ .Values.other }}y", files=files), base)
    assert len(variants(report)) == 1 + MOST_FILES
    assert sum("only 6 of its values files" in reason for reason in reasons(report).values()) == 2


def test_a_change_to_the_schema_reaches_the_values_file_that_it_refuses():
    files = {f"ci/{count}.yaml": f"other: {count}" for count in range(MOST_FILES)} | {"ci/z.yaml": "port: 80"}
    base = small("{{ .Values.port }}x", files=files)
    report = review(base | {"web/values.schema.json": '{"properties": {"port": {"minimum": 1024}}}'}, base)
    assert (variants(report), places(report)) == (
        ["", "web/ci/z.yaml"],
        [("render/failed", "web/values.schema.json", 1)],
    )


def test_a_changed_values_file_that_nothing_renders_is_skipped():
    files = {"envs/values-prod.yaml": "a: 1", "web/values-x.yaml": "a: {{ a }} b", "web/tests/values.yaml": "a: 1"}
    report = review(small() | files, small())
    assert (report.findings, sorted(reasons(report))) == ([], ["envs/values-prod.yaml", "web/values-x.yaml"])


@pytest.mark.parametrize(("glob", "matched"), [("envs/*/web.yaml", ["a"]), ("../envs/**/w[e]b.*", ["a", "b/c"])])
def test_globs(glob, matched):
    base = small() | {CONFIG_PATH: json.dumps({"render": False, "helm": {"values": {"web": [glob]}}})}
    report = review(base | {f"envs/{name}/web.yaml": "a: 1" for name in ("a", "b/c")}, base)
    assert variants(report) == ["", *(f"envs/{name}/web.yaml" for name in matched)]


def test_an_entry_that_matches_no_file_is_a_configuration_error():
    wrong = small() | {CONFIG_PATH: "helm:\n  values:\n    web: [envs/*.yaml]\n"}
    with pytest.raises(ConfigError, match=r":3: `envs/\*\.yaml`, in `helm\.values` for `web`, matches no file"):
        review(wrong)
    assert "matches no file" in review(wrong, small()).config_problem
    assert "matches no file" in review(wrong, wrong | {"envs/a.yaml": "{}"}).config_problem


def library(text, version="1.0.0"):
    helpers = f'{{{{ define "lib.a" }}}}{text}{{{{ end }}}}{{{{ define "lib.b" }}}}b{{{{ end }}}}'
    return {
        "lib/Chart.yaml": f"apiVersion: v2\nname: lib\ntype: library\nversion: {version}",
        "lib/templates/_a.tpl": helpers,
    }


def user(name, helper="lib.a"):
    metadata = depends_on("lib", repository="oci://example.com").replace("1.0.0", "1.x.x")
    return small(f'{{{{ include "{helper}" . }}}}', folder=name, metadata=metadata)


def test_a_change_to_a_sibling_reaches_the_charts_that_use_what_changed():
    users = user("a", "lib.b") | user("b")
    report = review(users | library('{{ fail "no" }}{{ .a.b.c }}'), users | library("a"))
    assert [unit.path for unit in report.reviewed if unit.kind == "chart"] == ["b"]
    assert [finding.rule for finding in report.findings] == ["render/failed"]


def test_a_sibling_of_another_version_is_not_used():
    base = library("a", "2.0.0") | NO_RENDER
    assert any("never fetched" in each.reason for each in review(base | user("a"), base).skipped)


def test_the_users_of_a_sibling_that_are_cut_off_are_listed():
    users = {path: text for count in range(MOST_USERS + 2) for path, text in user(f"u{count}").items()} | NO_RENDER
    report = review(users | library("new"), users | library("old"))
    assert len(variants(report)) == MOST_USERS
    assert any(each.reason.startswith("2 more of the charts") for each in report.skipped)


def test_an_object_behind_a_helper_of_a_missing_dependency_is_not_judged():
    guarded = '{{ if include "lib.old" . }}\napiVersion: batch/v1beta1\nkind: CronJob\n{{ end }}'
    assert not review(user("a") | {"a/templates/job.yaml": guarded} | NO_RENDER).findings


def test_a_values_file_stands_in_for_defaults_that_never_render():
    demand = {"templates/check.yaml": '{{ if ne (sha1sum .Values.store | trunc 4) "86f7" }}{{ fail "no" }}{{ end }}'}
    files = demand | {f"ci/{number}-values.yaml": "store: a\n" for number in range(8)}
    base, head = (chart(files, values="store: b\n", template=config_map(f"  a: {{{{ {it} }}}}")) for it in "12")

    report = review(head, base)

    assert ([it.variant for it in report.reviewed], report.skipped) == (["web/ci/0-values.yaml"], ())


def test_a_misplaced_field_is_told_once_although_a_test_file_shows_it_too():
    base = chart({"ci/a-values.yaml": "hostNetwork: false\n"})
    head = base | {"web/templates/main.yaml": base["web/templates/main.yaml"] + "            fsGroup: 1\n"}

    assert [(it.rule, it.severity) for it in review(head, base).findings] == [("security/misplaced-field", "error")]


def test_a_hidden_file_among_the_test_values_is_another_tools():
    report = review(chart({"ci/.snapshots.yaml": "dynamicFields: []\n"}), chart())

    assert (report.findings, report.skipped) == ([], ())
