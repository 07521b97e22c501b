"""A render with invented values leaves out only the templates that would print the same."""

import pytest

from bot.render.helm import jobs
from bot.render.helm.program import LARGE_FILE
from tests.harness import review
from tests.render.helm.charts import chart, config_map, depends_on, render
from tests.render.helm.test_openshift import only_if

OTHER = "web/templates/other.yaml"
HELPERS = '{{ define "on" }}{{ .Values.a.up }}{{ end }}'


def other(value):
    return config_map(f"  b: {{{{ {value} | quote }}}}").replace("web", "other")


def invented_unit(files):
    (unit,) = (it for it in render(files, touched=["web/templates/main.yaml"]).units if it.invented)
    return unit


@pytest.mark.parametrize(
    ("body", "value", "is_spared"),
    [
        ("a", ".Values.b", True),
        ("a", 'include "on" .', False),
        ("a", "toJson .Values.a", False),
        ("a", "tpl .Values.text .", False),
        ('{{ include (print $.Template.BasePath "/other.yaml") . | sha256sum }}', ".Values.b", False),
    ],
)
def test_the_output_is_that_of_a_whole_render(body, value, is_spared, monkeypatch):
    files = chart(
        {"templates/other.yaml": other(value), "templates/_a.tpl": HELPERS},
        values="a: {up: false}\nb: b\ntext: '{{ .Values.a.up }}'\n",
        template=only_if(".Values.a.up", config_map(f"  a: {body}")),
    )

    unit = invented_unit(files)
    monkeypatch.setattr(jobs, "bystanders", lambda chart, setup: set())

    assert {it.path: it.data for it in unit.resources} == {it.path: it.data for it in invented_unit(files).resources}
    assert [not it.origin._build.helm.setup.invented for it in unit.resources if it.path == OTHER] == [is_spared]


def test_what_one_template_writes_into_the_values_reaches_another():
    # Helm renders the later name first.
    writer = only_if(".Values.up", '{{ $_ := set .Values "b" "written" }}')
    files = chart(
        {"templates/other.yaml": other(".Values.b"), "templates/writer.yaml": writer},
        values="up: false\nb: b\n",
        template=only_if(".Values.up", config_map("  a: a")),
    )

    assert [it.data["data"] for it in invented_unit(files).resources if it.path == OTHER] == [{"b": "written"}]


@pytest.mark.parametrize(("given", "value"), [("a: given", "b"), ("b: given", "given")])
def test_a_large_template_is_rendered_again_only_for_a_file_that_it_reads(given, value):
    large = other(".Values.b") + "#" * LARGE_FILE
    files = chart(
        {"templates/other.yaml": large, "ci/one-values.yaml": given},
        values="a: a\nb: b\n",
        template=config_map("  a: {{ .Values.a }}"),
    )

    (unit,) = (it for it in render(files, touched=["web/templates/main.yaml"]).units if it.variant)

    (resource,) = (it for it in unit.resources if it.path == OTHER)
    assert (resource.data["data"], bool(resource.origin._build.helm.setup.given)) == ({"b": value}, value == "given")


def test_a_file_that_turns_a_large_crd_off_shows_no_removal_whatever_changes():
    crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.example.com}\n"
    files = {"templates/crd.yaml": only_if(".Values.crds", crd + "#" * LARGE_FILE), "ci/a-values.yaml": "crds: false"}
    base = chart(files, values="crds: true\n", template=config_map("  a: {{ 1 }}"))

    for name, text in ("main.yaml", config_map("  a: {{ 2 }}")), ("_a.tpl", HELPERS):
        report = review(base | {f"web/templates/{name}": text}, base)
        assert [it.rule for it in report.findings if it.rule.startswith(("crd/", "upgrade/"))] == []


@pytest.mark.parametrize(
    ("inner", "switch", "is_left_out"),
    [("one", {}, True), ("two", {}, False), ("one", {"condition": "shared"}, False)],
)
def test_a_library_that_a_subchart_repeats_is_read_once(inner, switch, is_left_out):
    def library(folder, word):
        helper = f'{{{{ define "{word}" }}}}{word}{{{{ end }}}}'
        return chart({"templates/_a.tpl": helper}, f"{folder}/charts/lib", "type: library\n", template=None)

    files = chart(metadata=depends_on("lib", **switch), values="shared: false\n", template=None)
    files |= chart(folder="web/charts/db", template=config_map(f'  a: {{{{ include "{inner}" . }}}}'))
    files |= library("web", "one") | library("web/charts/db", inner)

    unit = next(it for it in render(files).units if it.path == "web")

    assert [it.data["data"] for it in unit.resources] == [{"a": inner}]
    assert unit.chart.overridden_libraries == ({"charts/db/charts/lib/"} if is_left_out else set())
