"""A render with invented values leaves out only the templates that would print the same."""

import pytest

from bot.render.helm import jobs
from tests.render.helm.charts import chart, config_map, render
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
