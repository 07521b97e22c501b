"""A change that only raises a version costs no render that would show nothing."""

from unittest.mock import patch

import pytest

from bot.render.helm import program
from tests.harness import review
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart, depends_on, reasons

pytestmark = pytest.mark.usefixtures("helm")
REMOTE = depends_on("cache", repository="https://charts.example.com")


def edited(files, path, old, new):
    return files | {path: files[path].replace(old, new)}


@pytest.mark.parametrize(("more", "renders"), [("", 0), ("appVersion: v2\n", 2)])
def test_a_new_version_of_a_remote_dependency(more, renders):
    base, head = chart(metadata=REMOTE), chart(metadata=more + REMOTE.replace("1.0.0", "1.1.0"))

    with patch.object(program, "run_confined", wraps=program.run_confined) as run:
        report = review(head, base)

    assert run.call_count == renders
    assert reasons(report) == {
        "web/Chart.yaml": "the dependency `cache` is not in the repository, and is never fetched"
    }


def test_a_new_version_breaks_what_only_a_user_of_the_chart_switches_on():
    versioned = DEPLOYMENT.replace("{app: web}", "{app: 'v{{ .Chart.AppVersion }}'}")
    template = f"{{{{- if .Values.enabled }}}}\n{versioned}{{{{- end }}}}\n"
    base = chart(folder="cache", metadata="appVersion: a\n", values=VALUES + "enabled: false\n", template=template)
    uses = depends_on("cache", repository="file://../cache")
    base |= chart(metadata=uses, values="cache: {enabled: true}\n", template=None)
    report = review(edited(base, "cache/Chart.yaml", "appVersion: a", "appVersion: b"), base)

    assert [(it.rule, it.severity) for it in report.findings] == [("upgrade/immutable-field", "error")]


@pytest.mark.parametrize(
    ("others", "edit", "rendered"),
    [(9, "appVersion: v2", {"cache", "web"}), (10, "appVersion: v2", {"cache"}), (10, "home: a", {"cache", "web"})],
)
def test_a_large_umbrella_is_spared_a_parts_new_version(others, edit, rendered):
    uses = depends_on("cache", repository="file://../cache")
    uses += "".join(f"  - {{name: part{it}, version: 1.0.0}}\n" for it in range(others))
    base = chart(folder="cache") | chart(metadata=uses, template=None)
    report = review(edited(base, "cache/Chart.yaml", "version: 1.0.0", f"version: 1.0.0\n{edit}"), base)

    assert {it.path for it in report.reviewed} == rendered
    assert ("cache/Chart.yaml" in reasons(report)) == ("web" not in rendered)
