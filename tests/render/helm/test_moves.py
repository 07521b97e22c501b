"""A chart that only moves is not rendered."""

import pytest

from tests.harness import review
from tests.render.helm.charts import chart, depends_on

pytestmark = pytest.mark.usefixtures("helm")
USES_CACHE = depends_on("cache", repository="file://../cache")


def rendered(head, base):
    report = review(head, base)
    return {it.path for it in report.reviewed} | {it.path for it in report.skipped}


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [("web", "charts/web", set()), ("web", "archive/web", set()), ("archive/web", "web", {"web"})],
)
def test_a_move_is_rendered_only_if_it_brings_the_chart_into_use(source, target, expected):
    assert rendered(chart(folder=target), chart(folder=source)) - {source} == expected


def test_a_chart_that_is_edited_on_the_way_is_rendered():
    head = {path: text.replace("web:1", "web:2") for path, text in chart(folder="charts/web").items()}

    assert "charts/web" in rendered(head, chart())


@pytest.mark.parametrize(("target", "is_looked_at"), [("apps/web", True), ("archive/web", False)])
def test_a_chart_that_leaves_its_dependency_behind(target, is_looked_at):
    cache = chart(folder="cache")

    found = rendered(cache | chart(folder=target, metadata=USES_CACHE), cache | chart(metadata=USES_CACHE))

    assert any(path.startswith(target) for path in found) == is_looked_at
