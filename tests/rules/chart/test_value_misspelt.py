import pytest

from tests import harness
from tests.programs import require
from tests.rules.chart.builders import chart, found, review


@pytest.mark.parametrize(
    ("values", "body"),
    [
        ("extrArgs: []", "{{ .Values.extraArgs }}"),
        ("ingester: {labels: {}}", "{{ .Values.ingester.labels }} {{ .Values.ingestor.labels }}"),
        ("a: 1", "{{ .Values.a }}{{ .Values.Global }}"),
        ("traceConfigs: x", "{{ .Values.tracingConfigs }}"),
        ("exporter: {image: {tag: a}}", "{{ .Values.exporter.tag }}"),
        ("exporter: {port: 1, tag: a}", "{{ .Values.exporter.port }}{{ .Values.exporter.image.tag }}"),
        ("pod: {nodeSelector: {}}", '{{ with .Values.pod }}{{ get . "nodeselector" }}{{ end }}'),
    ],
)
def test_a_near_miss_is_one_finding(values, body):
    assert [rule for rule, _ in found(chart(values, body))] == ["value-misspelt"]


@pytest.mark.parametrize(
    ("values", "body"),
    [
        ("hosts: []", "{{ .Values.hosts }} {{ .Values.host }}"),
        ("log-level: a", '{{ index .Values "log-level" }}{{ if .Values.logLevel }}{{ fail "renamed" }}{{ end }}'),
        ("addressV4: a", "{{ .Values.addressV4 }} {{ .Values.addressV6 }}"),
        ("logLevel: a", "{{ .Values.loglevel | default .Values.logLevel }}"),
        ("logLevel: a", "{{ if .Values.loglevel }}a{{ else }}{{ .Values.logLevel }}{{ end }}"),
        ("logLevel: a\n# loglevel: a", "{{ .Values.logLevel }} {{ .Values.loglevel }}"),
    ],
)
def test_two_real_names_are_no_near_miss(values, body):
    assert found(chart(values, body)) == []


def test_it_is_told_where_the_change_is_and_only_once():
    body = "{{ .Values.extraArgs }}"
    head = chart("extrArgs: []", body)
    assert found(head, chart("extraArgs: []", body)) == [("value-misspelt", "extrArgs: []")]
    assert not review(head | chart("extrArgs: [a]", body), head).findings


def test_it_shares_the_comment_of_the_failure_that_it_causes():
    require("helm")
    values = "ingester: {port: 1}"
    report = harness.review(
        chart(values, "x{{ .Values.ingestor.port }}"), chart(values, "x{{ .Values.ingester.port }}")
    )
    assert harness.rules_of(report) == ["chart/value-misspelt", "render/failed"]
    assert len(report.comments) == 1


@pytest.mark.parametrize(("read_before", "count"), [("listenport", 0), ("listenPort", 1)])
def test_a_dependency_that_comes_into_view_brings_no_old_fault_back(read_before, count):
    def parent(key):
        uses = "dependencies: [{name: relay, version: 1.0.0}]\n"
        return chart("relay: {listenPort: 1}", f"{{{{ .Values.relay.{key} }}}}", metadata=uses)

    head = parent("listenport") | chart(body="x", folder="web/charts/relay")
    assert [rule for rule, _ in found(head, parent(read_before))].count("value-misspelt") == count


def test_a_value_of_another_templates_section_is_not_what_was_meant():
    files = chart("mail: {port: 1, podAnnotations: {}}", "{{ .Values.podAnnotations }}")
    [template] = [path for path in files if "/templates/" in path]
    mail = {template.replace("templates/", "templates/mail-"): "# {{ .Values.mail.port }}\n"}

    assert [rule for rule, _ in found(files)].count("value-misspelt") == 1
    assert "value-misspelt" not in [rule for rule, _ in found(files | mail)]


@pytest.mark.parametrize(("metadata", "count"), [("type: library\n", 0), ("", 1)])
def test_a_librarys_defaults_are_not_the_place_that_was_meant(metadata, count):
    inner = chart("shortName: ''\n", folder="web/charts/lib", metadata=metadata)
    base, head = (inner | chart("", it) for it in ("a", "{{ .Values.shortName }}"))

    assert [rule for rule, _ in found(head, base)] == ["value-misspelt"] * count


def test_a_mended_template_makes_no_news_of_an_old_slip():
    values, body = "auth: {tls: {existing: a}}\n", "{{ .Values.auth.existing }}"
    base, head = (chart(values, body, {"templates/b.yaml": it}) for it in ("{{ end }}", ""))

    assert ("value-misspelt" in dict(found(head)), found(head, base)) == (True, [])
