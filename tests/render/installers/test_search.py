import pytest

from bot.render.installers import search
from bot.render.installers.search import holds_installer
from tests.harness import review
from tests.rules.olm.builders import blobs, catalog, entry, shelved


def test_an_example_in_a_csv_is_no_installer():
    application = b'{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}'
    csv = b"kind: ClusterServiceVersion\nmetadata:\n  annotations:\n    alm-examples: '[%s]'\n" % application

    assert holds_installer("app.json", application)
    assert not holds_installer("argocd.clusterserviceversion.yaml", csv)


@pytest.mark.parametrize(
    ("change", "is_searched"),
    [(shelved("1.1.0", "1.0.0"), False), (catalog(*blobs(entry("1.0.0"))), False), ({"catalog/a.yaml": "a: b"}, True)],
)
def test_what_only_olm_installs_starts_no_search(monkeypatch, change, is_searched):
    searches = []
    monkeypatch.setattr(search, "first_searched", lambda manifests, **_: searches.append(manifests) or [])
    review(shelved("1.0.0") | change, shelved("1.0.0"))

    assert bool(searches) == is_searched
