import pytest

from rules.lib.kube.grants import Account, Grants
from rules.lib.kube.source import SourceFile
from tests.rules.manifests import allow, binding, csv, role, subject, text


def grants_in(*objects):
    return Grants(SourceFile("rbac.yaml", text(*objects)).resources)


@pytest.mark.parametrize(
    ("named", "holds"),
    [
        (subject(), True),
        (subject(namespace=None), True),
        (subject(namespace="other"), False),
        (subject("other"), False),
        (subject("system:serviceaccount:cache:operator", None, "User"), True),
        (subject("operator", None, "User"), False),
        (subject("system:serviceaccounts:cache", None, "Group"), True),
        (subject("system:serviceaccounts:other", None, "Group"), False),
        (subject("system:authenticated", None, "Group"), True),
    ],
)
def test_an_account_holds_the_roles_of_its_user_and_groups(named, holds):
    grants = grants_in(role(), binding("manager", named, kind="RoleBinding"))

    assert len(grants.roles_of(Account("cache", "operator"))) == holds


def test_a_role_binding_reaches_only_the_role_of_its_own_namespace():
    roles = [role(kind="Role", namespace=namespace) for namespace in ("cache", "other")]
    grants = grants_in(*roles, role(), binding(kind="RoleBinding", role_kind="Role", namespace="cache"))

    assert [each.resource.data for each in grants.roles_of(Account("cache", "operator"))] == roles[:1]


def test_a_csvs_rule_knows_where_it_is_written():
    [held] = grants_in(csv(allow("get", "pods", ""), allow("use", "sccs", resourceNames=["a"]))).roles_of(
        Account("any", "operator")
    )

    assert held.allowing("use", "shop.example.com", "sccs", "b") is None
    assert held.allowing("use", "shop.example.com", "sccs", "a").field[-4:] == ("clusterPermissions", 0, "rules", 1)
