"""A break is told in its source, and not again in a copy."""

import pytest

from tests.harness import review
from tests.rules.crd.builders import comparisons, crd, version
from tests.rules.crd.compare.test_findings import BOTH

SOURCE = "config/crd/bases/example.com_queues.yaml"
LAST, NEXT = (f"releases/{release}/queues.yaml" for release in ("1.2.0", "1.3.0"))
COPY = "deploy/queues.yaml"
WHOLE, BROKEN = crd(version(BOTH)), crd()
DESCRIBED = crd(version("description: The queue., properties: {owner: {type: string}}"))


def told(base, changes):
    return [(it.location.path, it.severity) for it in comparisons(review(base | changes, base))]


@pytest.mark.parametrize(
    ("source", "severity"),
    [({SOURCE: DESCRIBED}, "notice"), ({SOURCE: WHOLE}, "error"), ({}, "error")],
)
def test_copy_of_a_source_that_changed_earlier(source, severity):
    assert told(source | {LAST: WHOLE}, {NEXT: BROKEN}) == [(LAST, severity)]
    assert told(source | {COPY: WHOLE}, {COPY: BROKEN}) == [(COPY, severity)]


def test_source_is_not_excused_by_a_stale_copy():
    assert told({SOURCE: WHOLE, COPY: BROKEN}, {SOURCE: BROKEN}) == [(SOURCE, "error")]


def test_source_and_copy_that_change_together_share_a_comment():
    [comment] = review({SOURCE: BROKEN, COPY: BROKEN}, {SOURCE: WHOLE, COPY: WHOLE}).comments

    assert [(it.location.path, it.severity) for it in (comment.lead, *comment.copies)] == [
        (SOURCE, "error"),
        (COPY, "error"),
    ]


@pytest.mark.parametrize(("source", "severity"), [(BROKEN, "notice"), (WHOLE, "error")])
def test_a_render_that_catches_up_with_a_subchart(source, severity):
    header = "# Source: shop/charts/crds/templates/queues.yaml\n"
    base = {"helm/crds/Chart.yaml": "name: crds\n", "helm/crds/templates/queues.yaml": source}

    assert told(base | {"all.yaml": header + WHOLE}, {"all.yaml": header + BROKEN}) == [("all.yaml", severity)]
