"""A change that only raises a version costs no render that would show nothing."""

from unittest.mock import patch

import pytest

from bot.render.helm import program
from tests.harness import review
from tests.render.helm.charts import chart, depends_on, reasons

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


@pytest.mark.parametrize(
    ("path", "old", "new", "rendered"),
    [
        ("cache/Chart.yaml", "version: 1.0.0", "version: 1.0.0\nappVersion: v2", {"cache"}),
        ("cache/Chart.yaml", "version: 1.0.0", "version: 1.0.0\nkubeVersion: '>=1.20.0-0'", {"cache", "web"}),
        ("cache/templates/main.yaml", "web:1", "web:2", {"cache", "web"}),
    ],
)
def test_a_new_version_of_a_chart_is_not_rendered_in_its_users(path, old, new, rendered):
    base = chart(folder="cache") | chart(metadata=depends_on("cache", repository="file://../cache"), template=None)

    assert {it.path for it in review(edited(base, path, old, new), base).reviewed} == rendered
