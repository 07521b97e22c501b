"""The RBAC rules against a real kube-apiserver with OpenShift's check of owner references."""

import pytest

from tests.apiserver import running_apiserver, wait_for
from tests.harness import fixed
from tests.rules.manifests import GROUP, RBAC, allow, binding, crd, found, load, manifest, role, subject, text
from tests.rules.rbac.test_missing_finalizers import GRANTS, STATUS

PATH = "deploy/rbac.yaml"
CREATE = allow("create", "configmaps", "")


@pytest.fixture(scope="module")
def server():
    with running_apiserver("--enable-admission-plugins=OwnerReferencesPermissionEnforcement") as server:
        server.install(crd())
        yield server


def create_child(server, the_role):
    """As a new account that holds only this role. The server is asked until it knows the role and the owner's kind."""
    namespace = server.namespace()
    assert server.create({**the_role, "metadata": {"name": namespace}}).ok
    assert server.create(binding(namespace, subject(namespace=namespace), name=namespace)).ok
    owner = {"apiVersion": f"{GROUP}/v1", "kind": "Cache", "name": "cache", "uid": "1", "blockOwnerDeletion": True}
    child = manifest("v1", "ConfigMap", metadata={"ownerReferences": [owner]})
    headers = {"Impersonate-User": f"system:serviceaccount:{namespace}:operator"}

    def settled():
        response = server.request("POST", f"/api/v1/namespaces/{namespace}/configmaps", child, headers=headers)
        return not any(words in response.message for words in ("cannot create resource", "RESTMapping")) and response

    return wait_for(settled, "the role to take effect")


@pytest.mark.parametrize("grant", [grant for grant, _ in GRANTS])
def test_finalizers_are_reported_exactly_where_the_server_refuses_and_the_fix_works(server, grant):
    head = {PATH: text(role(STATUS, CREATE, grant)), "deploy/crd.yaml": text(crd())}
    findings = found("rbac/missing-finalizers", head)
    response = create_child(server, load(head[PATH]))

    assert response.ok == (not findings)
    for finding in findings:
        assert finding.error in response.message
        assert create_child(server, load(fixed(head, finding)[PATH])).ok


@pytest.mark.parametrize("kind", ["ClusterRoleBinding", "RoleBinding"])
@pytest.mark.parametrize(
    "named", [subject(), subject(namespace=None), subject(namespace=""), subject("ann", None, "User")]
)
def test_a_subject_is_an_error_exactly_where_the_server_refuses_it(server, kind, named):
    the_binding = binding("view", subject("first"), named, kind=kind)
    findings = found("rbac/subject-namespace", {PATH: text(the_binding)})

    assert [finding.error for finding in findings] == server.create(the_binding, dry_run=True).causes


@pytest.mark.parametrize(
    "change",
    [
        {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "edit"}},
        {"roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "view"}},
        {"roleRef": {"kind": "ClusterRole", "name": "view"}},
        {"subjects": [subject("ci")]},
    ],
)
def test_a_changed_binding_is_reported_exactly_where_the_server_refuses_it(server, change):
    old = binding("view", kind="RoleBinding", namespace=server.namespace())
    assert server.create(old).ok
    findings = found("rbac/role-ref-changed", {PATH: text({**old, **change})}, {PATH: text(old)})
    response = server.replace({**old, **change})

    assert response.ok == (not findings)
    assert all(finding.error in response.message for finding in findings)
