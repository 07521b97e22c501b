import pytest

from tests.rules.manifests import binding, found, subject, text

RULE = "rbac/role-ref-changed"
LOCAL = {"kind": "RoleBinding", "namespace": "cache"}


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        (binding("view"), binding("edit"), True),
        (binding("cluster-admin"), binding("edit"), True),
        (binding("view", **LOCAL), binding("view", role_kind="Role", **LOCAL), True),
        (binding("view"), binding("view", subject("ci")), False),
        (binding("view"), binding("edit", name="other"), False),
        (binding("view"), binding("edit", **LOCAL), False),
        (binding("view", **LOCAL), binding("edit", kind="RoleBinding", namespace="other"), False),
        (binding("view"), binding("edit", annotations={"helm.sh/hook": "pre-upgrade"}), False),
        (binding("view"), binding("edit", annotations={"argocd.argoproj.io/sync-options": "Force=true"}), False),
    ],
)
def test_reports_another_role_under_the_same_name(old, new, is_refused):
    assert len(found(RULE, {"deploy/a.yaml": text(new)}, {"deploy/a.yaml": text(old)})) == is_refused


def test_follows_a_binding_to_another_folder():
    assert len(found(RULE, {"new/b.yaml": text(binding("edit"))}, {"old/a.yaml": text(binding("view"))})) == 1


def test_does_not_mistake_one_environment_for_another():
    base = {"dev/a.yaml": text(binding("edit"))}
    head = {"dev/a.yaml": text(binding("edit", subject("ci"))), "prod/a.yaml": text(binding("view"))}

    assert found(RULE, head, base) == []
