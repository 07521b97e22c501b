import pytest

from tests.render.helm.charts import depends_on
from tests.rules.chart.builders import chart, found, review

USED = "{{ .Values.used }}"


def test_only_what_the_change_adds_is_told_and_in_one_comment():
    base = chart("used: 1\nold: 1\n", USED)
    head = chart("used: 1\nold: 1\nprobe:\n  path: /\n  port: 80\nlabels: {}\n", USED)
    assert found(head, base) == [("value-unused", "probe:"), ("value-unused", "labels: {}")]
    assert len(review(head, base).comments) == 1


def test_the_same_slip_in_several_charts_is_one_comment():
    def charts(**added):
        return {k: v for name in "abc" for k, v in chart(f"used: 1\n{added.get(name, '')}", USED, folder=name).items()}

    comments = review(charts(a="size: 1", b="size: 2", c="colour: red"), charts()).comments
    told = [[it.location.path for it in (*comment.findings, *comment.copies)] for comment in comments]
    assert told == [["a/values.yaml", "b/values.yaml"], ["c/values.yaml"]]


def test_to_test_a_mapping_reads_nothing_in_it():
    assert found(chart("a:\n  b: 1\n  c: 1\n", "{{ with .Values.a }}{{ .b }}{{ end }}")) == [("value-unused", "c: 1")]


@pytest.mark.parametrize(
    ("values", "body", "files"),
    [
        ("a: {b: {c: 1}}", "{{ toYaml .Values.a }}", {}),
        ("a: {b: 1}", "{{ range $key, $_ := .Values.a }}{{ $key }}{{ end }}", {}),
        ("a: {b: 1}", "{{ toJson . }}", {}),
        ("a: {x: 1}\nb: {x: 1}", '{{ pluck "x" .Values.a .Values.b | first }}', {}),
        ("a: {x: 1}\nb: {x: 1}", '{{ pluck "x" .Values.a .Values.b | compact | first | quote }}', {}),
        ("a: 1\nb: 1", "{{ list .Values.a .Values.b | compact | first }}", {}),
        ("a: 1\nb: 1", "{{ list .Values.a .Values.b | reverse | first }}", {}),
        ("a: 1\nb: 1", '{{ without (list .Values.a .Values.b) "" | first }}', {}),
        ("a: '{{ .Values.b }}'\nb: 1", "{{ tpl .Values.a . }}", {}),
        ("b: 1", '{{ tpl (.Files.Get "files/a.conf") . }}', {"files/a.conf": "{{ .Values.b }}"}),
        ("b: 1", "x", {"templates/NOTES.txt": "{{ .Values.b }}"}),
        ("b: 1", "x", {"templates/_a.tpl": '{{ define "for.parents" }}{{ .Values.b }}{{ end }}'}),
        ("b: 1", "{{ if }}", {}),
        ("base: &base\n  x: 1\na:\n  <<: *base\n  z: 1\n", "{{ .Values.a.z }}", {}),
        ("port: &port 80\na: [*port]\n", "{{ .Values.a }}", {}),
        ("enabled: true\nglobal: {}\nexports: {a: {b: 1}}", "x", {}),
        ("b: 1", "{{ tpl .Values.a . }}", {"values-prod.yaml": "a: '{{ .Values.b }}'"}),
    ],
)
def test_ways_to_read_a_value(values, body, files):
    assert found(chart(values, body, files)) == []


def test_a_subchart_reads_under_its_alias_and_shares_global():
    inner = chart("size: 1", "{{ .Values.size }}{{ .Values.global.zone }}", folder="web/charts/db")
    metadata = depends_on("db", alias="store", condition="store.active,legacy", tags="[back]")
    values = "store:\n  size: 2\n  active: true\n  colour: red\nlegacy: true\ndb: {size: 3}\n"
    values += "global:\n  zone: a\n  region: b\n"
    assert [line for _, line in found(chart(values, "x", metadata=metadata) | inner)] == [
        "colour: red",
        "db: {size: 3}",
        "region: b",
    ]


def test_what_a_parent_imports_is_read():
    inner = chart("net: {port: 1}", "x", folder="web/charts/db")
    metadata = depends_on("db", **{"import-values": "[{child: net, parent: imported}]"})
    assert found(chart("", "{{ .Values.imported.port }}", metadata=metadata) | inner) == []


def test_a_missing_dependency_may_read_its_own_values_and_all_that_its_helpers_are_given():
    values, metadata = "db: {a: 1}\nglobal: {b: 1}\nc: 1\n", depends_on("db", repository="https://example.com")
    assert found(chart(values, "x", metadata=metadata)) == [("value-unused", "c: 1")]
    assert found(chart(values, '{{ include "db.url" . }}', metadata=metadata)) == []


def test_a_library_reads_the_values_of_its_user():
    helper = {"templates/_a.tpl": '{{ define "lib.a" }}{{ .Values.a }}{{ end }}', "templates/main.yaml": None}
    library = chart("unread: 1", files=helper, folder="lib", metadata="type: library\n")
    user = chart("a: 1\nb: 1\n", '{{ include "lib.a" . }}', metadata=depends_on("lib", repository="oci://example.com"))
    assert found(library | user) == [("value-unused", "b: 1")]


def test_a_values_file_sets_what_nothing_reads():
    base = chart("used: 1", USED, {"values-prod.yaml": "stale: 1\n"})
    head = base | {"web/values-prod.yaml": "stale: 1\nused: 2\nuesd: 2\ngone: null\n"}
    assert found(head, base) == [("value-unused", "uesd: 2")]


def test_values_that_are_saved_without_their_templates():
    assert found(chart("level: info\n", files={"templates/main.yaml": None}, folder="backup/web"), {"README": ""}) == []
