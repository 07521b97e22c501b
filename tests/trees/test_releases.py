import pytest

from bot.trees.releases import MOST_RELEASES, latest_releases, previous_version
from bot.trees.workspace import Cache, Workspace
from tests.harness import tree

CONFIG, CHART = "config/crd/queue.yaml", "charts/queue/crds/queue.yaml"
FILES = {
    CONFIG: "",
    CHART: "",
    "cli/main.go": "",
    "operator/crd.yaml": "",
    "charts/queue/Chart.yaml": "name: acme-queue\n",
    "charts/viewer/Chart.yaml": "name: viewer\n",
    "charts/suite/Chart.yaml": "name: suite\ndependencies: [{name: acme-queue, repository: 'file://../queue'}]\n",
}


@pytest.mark.parametrize(
    ("path", "newest_first", "latest"),
    [
        (CONFIG, "v1.10.0 v1.9.0 v1.2.0", "v1.10.0"),
        (CONFIG, "v1.9.1 v1.10.0 v1.9.0", "v1.10.0 v1.9.1"),
        (CONFIG, "nightly v2.0.0-beta-2 v1.1.0-alpha v1.1.0-rc.1 v1.0.0", "v1.0.0"),
        (CONFIG, "v1.1.0-2 v1.1.0-1 v1.0.0", "v1.1.0-2"),
        (CONFIG, "v1.1.0+k8s1 v1.0.0", "v1.1.0+k8s1"),
        (CONFIG, "1.0.0.10 1.0.0.9", "1.0.0.10"),
        (CONFIG, "20240101 build-77 v0.4.0", "v0.4.0"),
        (CONFIG, "latest", ""),
        (CONFIG, "v1.1.0 2021.03.01", "v1.1.0 2021.03.01"),
        (CONFIG, "k8s-operator-1.11.0 k8s-operator-1.2.0", "k8s-operator-1.11.0"),
        (CONFIG, "cli/v9.0.0 v1.1.0", "v1.1.0"),
        (CONFIG, "cli/v9.0.0 operator/v1.1.0 v0.1.0", "operator/v1.1.0 v0.1.0"),
        (CONFIG, "queue-1.1.0 v0.1.0", "queue-1.1.0 v0.1.0"),
        (CONFIG, "cli/v9.0.0", ""),
        (CONFIG, " ".join(f"part{number}-1.0.0" for number in range(MOST_RELEASES + 1)), ""),
        ("operator/crd.yaml", "tool/v9.0.0 operator/v1.1.0", "operator/v1.1.0"),
        ("operator/crd.yaml", "operator/v1.0.0-beta.1 v0.1.0", ""),
        (CHART, "viewer-9.0.0 queue-1.1.0", "queue-1.1.0"),
        (CHART, "viewer-9.0.0 helm-chart-acme-queue-1.1.0", "helm-chart-acme-queue-1.1.0"),
        (CHART, "v3.0.0 queue-1.1.0", "queue-1.1.0 v3.0.0"),
        (CHART, "suite-2.0.0 queue-1.1.0", "queue-1.1.0 suite-2.0.0"),
        (CHART, "viewer-9.0.0", ""),
        (CHART, "v2.1.0-devel v2.0.4 v2.0.3 v2.0.2 v2.0.1 v2.0.0 queue-1.1.0 2021.03.01", "v2.0.4"),
        (CHART, " ".join(f"viewer-9.0.{number}" for number in range(9)) + " queue-1.1.0", "queue-1.1.0"),
    ],
)
def test_latest_releases(path, newest_first, latest):
    assert latest_releases(newest_first.split(), path, Workspace(tree(FILES), Cache())) == latest.split()


@pytest.mark.parametrize("stage", ["rc.", "rc"])
def test_the_tenth_candidate_follows_the_ninth(stage):
    workspace = Workspace(tree({f"app-1.0.0-{stage}{number}.yaml": "" for number in (1, 9, 10)}), Cache())
    assert previous_version("app-1.0.0.yaml", workspace) == f"app-1.0.0-{stage}10.yaml"
    assert previous_version(f"app-1.0.0-{stage}10.yaml", workspace) == f"app-1.0.0-{stage}9.yaml"


@pytest.mark.parametrize(
    ("added", "precedent"),
    [
        ("2.1.0-12/manifests/a.v2.1.0-12.clusterserviceversion.yaml", "2.1.0-9/manifests/a.v2.1.0-9.csv.yaml"),
        ("2.1.0-12/manifests/new.yaml", "2.1.0-9/manifests/new.yaml"),
        ("2.1.0-12/manifests/old.yaml", None),
        ("1.5.0-nightly.3/manifests/old.yaml", "v1.0.0/manifests/old.yaml"),
    ],
)
def test_a_bundle_follows_the_release_before_it_however_that_is_named(added, precedent):
    names = ["v1.0.0/manifests/a.clusterserviceversion.yaml", "v1.0.0/manifests/old.yaml"]
    names += ["2.1.0-9/manifests/a.v2.1.0-9.csv.yaml", "2.1.0-9/manifests/new.yaml"]
    workspace = Workspace(tree({f"operators/a/{name}": "" for name in names}), Cache())
    assert previous_version(f"operators/a/{added}", workspace) == (precedent and f"operators/a/{precedent}")
