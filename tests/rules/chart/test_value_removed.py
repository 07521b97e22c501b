import pytest

from tests.rules.chart.builders import chart, found, review

BASE = chart("a: 1\nlevel: info\n", "{{ .Values.a }}{{ .Values.level }}")


def severities(head, base=BASE):
    return [each.severity for each in review(head, base).findings]


def test_it_is_told_on_the_line_that_went():
    [finding] = review(chart("a: 1\nlog:\n  level: info\n", "{{ .Values.a }}{{ .Values.log.level }}"), BASE).findings
    assert (finding.rule, finding.side, finding.location[:2]) == ("chart/value-removed", "base", ("web/values.yaml", 2))
    assert "`log.level`" in finding.advice


def test_a_value_that_is_still_declared_is_told_once():
    assert [rule for rule, _ in found(chart("a: 1\nlevel: info\n", "{{ .Values.a }}"), BASE)] == ["value-removed"]


@pytest.mark.parametrize(
    ("old", "new", "severity"),
    [
        ("1.0.0", "1.1.0", "warning"),
        ("1.4.0", "2.0.0", "notice"),
        ("0.1.0", "0.2.0", "notice"),
        ("0.1.0", "0.1.1", "warning"),
    ],
)
def test_a_major_version_announces_it(old, new, severity):
    assert severities(chart("", "x", version=new), chart("b: 1", "{{ .Values.b }}", version=old)) == [severity]


def test_a_deprecation_or_a_note_announces_it():
    assert severities(chart("", "x"), chart("# DEPRECATED: use c.\nb: 1", "{{ .Values.b }}")) == ["notice"]
    head = chart("a: 1", "{{ .Values.a }}")
    assert severities(head | {"web/CHANGELOG.md": "Removed `level`."}) == ["notice"]
    assert severities(head | {"web/CHANGELOG.md": "Removed `log.level`."}) == ["warning"]


@pytest.mark.parametrize(
    ("note", "severity"), [("Removed `join`.", "notice"), ("Removed `a`.\nSee `join`.", "warning")]
)
def test_a_note_may_name_a_value_by_its_last_keys(note, severity):
    base = chart("cluster: {join: a}", "{{ .Values.cluster.join }}")
    assert severities(chart("", "x") | {"web/CHANGELOG.md": note}, base) == [severity]


@pytest.mark.parametrize(
    "body",
    ['{{ if .Values.level }}{{ fail "gone" }}{{ end }}', "{{ toYaml .Values }}", "{{ index .Values .Chart.Name }}"],
)
def test_a_value_that_may_still_be_read_is_not_removed(body):
    assert found(chart("a: 1", "{{ .Values.a }}" + body), BASE) == []


def test_only_what_was_offered_and_read_counts():
    assert found(chart("", "x"), chart("unread: 1", "{{ .Values.secret }}")) == []
    assert [rule for rule, _ in found(chart("", "x"), chart("a: 1\n# opt: 1", "{{ .Values.opt }}"))] == [
        "value-removed"
    ]
    assert found(chart("a: {}", "{{ toYaml .Values.a }}"), chart("a: {b: 1}", "{{ toYaml .Values.a }}")) == []


def test_a_library_that_comes_into_view_removes_nothing():
    def files(version):
        helpers = {"templates/_all.tpl": '{{ define "lib.size" }}{{ .disk.size }}{{ end }}'}
        library = chart(files=helpers | {"templates/main.yaml": None}, folder="charts/lib", metadata="type: library\n")
        uses = f"dependencies: [{{name: lib, version: {version}, repository: 'https://example.com'}}]\n"
        body = '{{ include "lib.size" .Values.db }}{{ .Values.db.note }}'
        values = "db: {disk: {size: 1, note: a}, unread: 2}\n"
        return library | chart(values, body, folder="charts/web", metadata=uses)

    assert found(files("1.0.0"), files("0.9.0")) == []
