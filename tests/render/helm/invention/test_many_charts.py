"""The charts of one change share their further renders."""

from unittest.mock import patch

import pytest

from bot.render.helm import program
from bot.render.helm.invention import budget
from bot.review import allowance
from tests.harness import review, tier_of
from tests.render.helm.charts import WITH_UID, chart, config_map, depends_on, reasons
from tests.render.helm.test_openshift import only_if

pytestmark = pytest.mark.usefixtures("helm")


def with_modes(folder, count):
    modes = "".join(only_if(f'eq .Values.mode "m{n}"', f"  m{n}: a\n") for n in range(count))
    return chart(folder=folder, values="", template=config_map("  a: b") + modes)


@pytest.fixture
def six_renders(monkeypatch):
    monkeypatch.setattr(budget, "_FOR_SEVERAL_CHARTS", 1.6)
    monkeypatch.setattr(budget, "_FOR_TEMPLATES", 1.6)


def renders_by_chart(report):
    return {path: sum(it.path == path and bool(it.variant) for it in report.reviewed) for path in "ab"}


def test_what_one_chart_leaves_goes_to_the_next(six_renders):
    base = with_modes("a", 0) | with_modes("b", 0)

    report = review(with_modes("a", 3) | with_modes("b", 1), base)
    assert (renders_by_chart(report), report.skipped) == ({"a": 4, "b": 2}, ())
    report = review(with_modes("a", 5) | with_modes("b", 5), base)
    assert renders_by_chart(report) == {"a": 3, "b": 3}
    assert [it.partition(": ")[2] for it in reasons(report).values()] == ["the limit on renders was met"] * 2


def test_a_line_that_one_chart_reaches_is_not_listed_for_another():
    parent = chart(folder="b", metadata=depends_on("a", repository="file://../a"), values="", template=None)

    with patch.object(budget, "_FOR_SEVERAL_CHARTS", 0), patch.object(budget, "_FOR_TEMPLATES", 0.4):
        report = review(with_modes("a", 2) | parent, with_modes("a", 0) | parent)
    assert (renders_by_chart(report), report.skipped) == ({"a": 2, "b": 0}, ())


def test_a_dependency_that_only_now_resolves_costs_no_further_render():
    library = with_modes("common", 3) | {"common/values.yaml": "mode: a\n"}
    uses = depends_on("common", repository="https://charts.example.com")
    base, head = (library | chart(metadata=it, template=None) for it in (uses.replace("1.0.0", "0.9.0"), uses))

    with patch.object(program, "run_confined", wraps=program.run_confined) as run:
        report = review(head, base)

    assert (report.findings, run.call_count) == ([], 2)


def test_each_chart_gets_one_round_for_its_patches_whatever_the_others_spend(monkeypatch):
    monkeypatch.setattr(allowance, "SECONDS_FOR_A_CHART", 0.1)
    base, head = (chart(folder="a", **it) | chart(folder="b", **it) for it in ({}, {"values": WITH_UID}))

    assert [tier_of(it) for it in review(head, base).findings] == ["safe", "safe"]


def test_a_chart_that_is_far_slower_than_its_size_tells_gets_fewer_renders():
    run = program.run_confined

    with patch.object(program, "run_confined", lambda *given, **more: run(*given, **more)._replace(cpu_seconds=5)):
        report = review(with_modes("a", 4), with_modes("a", 0))

    assert renders_by_chart(report)["a"] == 1
