import pytest

from tests.harness import tier_of
from tests.rules.object.builders import DEPLOYMENT, PATH, changed, of_family

POD = "      containers:\n"
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  type: %s\n  ports: [{port: 80}]\n"
CLASS = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: a}\nprovisioner: a\nreclaimPolicy: %s\n"
BINDING = """\
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: a, namespace: a}]
"""


def tier(head, base=None):
    [finding] = of_family({PATH: head}, base and {PATH: base})
    return tier_of(finding)


def with_mode(mode):
    return changed("emptyDir: {}", f"secret: {{secretName: a, defaultMode: {mode}}}")


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (changed(POD, f'      automountServiceAccountToken: "true"\n{POD}'), "unsafe"),
        (changed(POD, f'      shareProcessNamespace: "true"\n{POD}'), "unsafe"),
        (changed("replicas: 2", 'replicas: "0"'), "unsafe"),
        (changed("replicas: 2", 'replicas: "010"'), "unsafe"),
        (with_mode('"400"'), "unsafe"),
        (with_mode('"0400"'), "safe"),
        (SERVICE % "loadbalancer", "unsafe"),
        (SERVICE % "clusterip", "safe"),
        (CLASS % "delete", "unsafe"),
        (changed("kind: RoleBinding", "kind: rolebinding", BINDING), "unsafe"),
        (changed("kind: ServiceAccount", "kind: serviceaccount", BINDING), "unsafe"),
    ],
)
def test_a_patch_is_unsafe_where_much_depends_on_the_value(head, expected):
    assert tier(head) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [("securityContext:", "securityContex:"), ("Root: true", 'Root: "true"'), ("RuntimeDefault", "runtimeDefault")],
)
def test_what_ran_with_another_image_is_not_known_to_run(old, new):
    assert tier(changed(old, new), DEPLOYMENT) == "safe"
    assert tier(changed(old, new), changed("web:1.0", "web:0.9")) == "unsafe"


@pytest.mark.parametrize(("version", "expected"), [("1", "safe"), ("2", "unsafe")])
def test_quotes_do_not_let_a_changed_selector_through(version, expected):
    base, head = (DEPLOYMENT.replace("app: web", f"app: {it}") for it in ('"1"', version))
    in_selector, _ = of_family({PATH: head}, {PATH: base})

    assert tier_of(in_selector) == expected
