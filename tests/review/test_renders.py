"""A committed render repeats its source, and the next release repeats the last."""

import pytest

from tests.harness import review, rules_of
from tests.programs import require
from tests.samples import crd, deployment, on_host_network

ACCOUNT = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"
BASES = "config/crd/bases/example.com_caches.yaml"


def chart(source, render):
    return {
        "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
        "chart/templates/web.yaml": source("{{ .Release.Name }}-web"),
        "deploy/shop.yaml": "# Source: shop/templates/web.yaml\n" + render("shop-web"),
    }


def kustomized(source, render):
    return {
        "config/kustomization.yaml": "resources: [web.yaml]\nnamePrefix: shop-\n",
        "config/web.yaml": source("web"),
        "deploy/install.yaml": render("shop-web") + ACCOUNT,
    }


def crds(source, render):
    return {BASES: crd(*source), "deploy/install.yaml": crd(*render) + ACCOUNT}


def places(head, base):
    return [comment.lead.location.path for comment in review(head, base).comments]


@pytest.mark.parametrize(("files", "program"), [(chart, "helm"), (kustomized, "kustomize")])
def test_a_fault_is_told_once_where_it_first_appears(files, program):
    require(program)
    *_, source, render = clean = files(deployment, deployment)
    faulty = files(on_host_network, on_host_network)
    assert places(faulty, clean) == [source]
    assert places(faulty, files(on_host_network, deployment)) == []
    assert places(files(deployment, on_host_network), clean) == [render]


def test_a_copy_of_a_crd_that_catches_up_brings_no_news():
    assert places(crds("a", "a"), crds("a", "ab")) == []
    assert places(crds("a", "a"), crds("ab", "ab")) == [BASES]
    assert places(crds("a", "a"), crds("ab", "abc")) == [BASES]


def test_a_trimmed_copy_of_a_crd_that_catches_up_brings_no_news():
    assert places(crds("ac", "a"), crds("ac", "ab")) == []


def test_a_copy_of_a_crd_that_goes_its_own_way_is_told():
    assert "crd/field-removed" in rules_of(review(crds("ab", "a"), crds("ab", "ab")))


@pytest.mark.parametrize(("last", "next"), [("v1.9/web.yaml", "v1.10/web.yaml"), ("web-0.9.yaml", "web-1.0.yaml")])
def test_a_release_may_be_named_by_its_minor_version(last, next):
    base = {last: on_host_network()}
    assert rules_of(review({**base, next: on_host_network().replace("web:1", "web:2")}, base)) == []
