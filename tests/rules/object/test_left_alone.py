import pytest

from rules.engine.settings import NEWEST_KUBERNETES
from rules.lib.apiserver.builtin.catalogue import newest_read
from tests.harness import review
from tests.rules.object.builders import DEPLOYMENT, PATH, changed, of_family, target

PART = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n"
SERVICE_PART = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: NodePort}\n"
DRIVER = "apiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: a.example.com}\nspec: {%s: true}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("replicas: 2", "replicas: ${COPIES}"),
        ("replicas: 2", "replicas: $COPIES"),
        ("replicas: 2", "replicas: {copies}"),
        ("name: web", "name: web\n  namespace: NAMESPACE"),
        ("name: web", "name: <your-name>"),
        ("name: web", "name: toBeReplaced"),
        ("        app: web", "        app: APP_NAME"),
        ("128Mi", "$(MEMORY)"),
        ("128Mi", "'[[ .Memory ]]'"),
        ("        - name: cache\n          emptyDir", "        - name: ${VOLUME}\n          emptyDir"),
        ("value: info", "value:"),
        ("  replicas: 2", "  replicas:\n  strategy: {}"),
    ],
)
def test_placeholders_and_nulls_are_no_faults_and_hide_no_other(old, new):
    assert of_family({PATH: changed(old, new)}) == []
    assert len(of_family({PATH: changed("Always", "always", changed(old, new))})) == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PATH, PART),
        ("deploy/service-patch.yaml", SERVICE_PART),
        ("deploy/patches/service.yaml", SERVICE_PART),
        (PATH, SERVICE_PART + "$patch: merge\n"),
        (PATH, SERVICE_PART.replace("web}", "web, annotations: {release.openshift.io/delete: 'true'}}")),
        (PATH, "#@overlay/match by=overlay.all\n---\n" + SERVICE_PART),
        (PATH, "apiVersion: v1\nkind: Config\nclusters: []\n"),
        (PATH, "apiVersion: v1\nkind: Route\nmetadata: {name: web}\n"),
        (PATH, "apiVersion: v1\nkind: Pipeline\nmetadata: {name: web}\n"),
        (PATH, "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: web}\n"),
        (PATH, "apiVersion: networking.k8s.io/v1alpha9\nkind: FutureThing\nmetadata: {name: web}\n"),
        (PATH, "kind: Pipeline\nmetadata: {name: web}\n"),
    ],
)
def test_patches_and_other_tools_files_are_left_alone(path, text):
    assert of_family({path: text}) == []


def test_a_part_is_a_fault_where_nothing_marks_it_as_one():
    assert [it.error for it in of_family({PATH: SERVICE_PART})] == ["spec.ports: Required value"]
    assert of_family({PATH: PART}, {PATH: DEPLOYMENT})


@pytest.mark.parametrize(
    ("key", "version", "severities"),
    [
        ("serviceAccountTokenInSecrets", "1.34", ["error"]),
        ("serviceAccountTokenInSecrets", "1.35", []),
        ("somethingNew", "1.36", ["error"]),
        ("somethingNew", "1.40", ["notice"]),
        ("attachRequireds", "1.40", ["warning"]),
        ("atachRequired", "1.40", ["error"]),
    ],
)
def test_the_target_decides_and_a_field_past_the_data_is_no_error(key, version, severities):
    assert [it.severity for it in of_family({PATH: DRIVER % key, **target(version)})] == severities


def test_a_field_of_the_coming_release_is_a_warning():
    head = {PATH: changed("emptyDir: {}", "emptyDir: {mode: 448}")}

    assert [it.severity for it in of_family(head)] == ["warning"]
    assert of_family(head | target("1.37")) == []


def test_a_kind_must_be_in_the_target():
    head = {
        PATH: "apiVersion: networking.k8s.io/v1\nkind: ServiceCIDR\nmetadata: {name: a}\nspec: {cidrs: [10.8.0.0/24]}\n"
    }

    assert [it.rule for it in of_family(head | target("1.32"))] == ["object/unknown-kind"]
    assert of_family(head | target("1.33")) == []


def test_the_default_target_is_the_newest_that_the_data_covers():
    assert newest_read() == NEWEST_KUBERNETES


@pytest.mark.parametrize(("uid", "rules"), [("a", []), ("b", ["object/invalid"])])
def test_the_server_drops_an_owner_that_is_repeated_exactly(uid, rules):
    owner = "{apiVersion: v1, kind: Pod, name: a, controller: true, uid: %s}"
    text = (
        f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, ownerReferences: [{owner % 'a'}, {owner % uid}]}}}}"
    )
    assert [finding.rule for finding in review({"a.yaml": text}).findings] == rules


@pytest.mark.parametrize(
    ("metric", "rules"),
    [
        ("{type: External, external: {metric: {name: up}, target: {type: Value, value: 1}}}", []),
        ("{type: Pods, pods: {metric: {name: up}, target: {type: AverageValue, averageValue: 1}}}", ["object/invalid"]),
    ],
)
def test_no_replicas_beside_a_metric_with_which_a_feature_gate_allows_that(metric, rules):
    autoscaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:\n"
    autoscaler += "  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n"
    autoscaler += f"  minReplicas: 0\n  maxReplicas: 1\n  metrics: [{metric}]\n"

    assert [it.rule for it in of_family({"web.yaml": autoscaler})] == rules


def test_a_part_stays_one_when_it_is_edited():
    assert of_family({PATH: PART.replace("3", "4")}, {PATH: PART}) == []
