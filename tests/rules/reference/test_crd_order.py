import pytest

from tests.rules.manifests import manifest, text
from tests.rules.upgrade.builders import chart, crd, hook, marked, severities

CRD, CACHE = crd("shop.example.com"), manifest("shop.example.com/v1", "Cache", spec={"size": 1})


def test_a_resource_that_comes_beside_its_crd():
    assert severities(chart(CRD, CACHE), chart(CRD)) == ["error"]


def test_it_is_told_once():
    assert severities(chart(CRD, CACHE, version="1.0.1"), chart(CRD, CACHE)) == []


@pytest.mark.parametrize(
    "resource", [hook(CACHE, "post-install"), marked(CACHE, {"argocd.argoproj.io/sync-wave": "1"})]
)
def test_a_resource_that_is_made_later(resource):
    assert severities(chart(CRD, resource), chart(CRD)) == []


@pytest.mark.parametrize("condition", [".Values.cache", "not .Release.IsInstall", 'not (lookup "v1" "Secret" "a" "b")'])
def test_a_resource_that_a_first_install_may_leave_out(condition):
    cache = f"{{{{- if {condition} }}}}\n{text(CACHE)}{{{{- end }}}}\n"

    assert severities(chart(CRD, templates__cache=cache), chart(CRD)) == []


def test_a_chart_that_argo_cd_installs():
    source = {"repoURL": "https://example.com/shop", "path": "chart"}
    beside = {"argo/shop.yaml": text(manifest("argoproj.io/v1alpha1", "Application", spec={"source": source}))}

    assert severities(chart(CRD, CACHE) | beside, chart(CRD) | beside) == []
