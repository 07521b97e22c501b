import pytest

from tests.harness import fixed, review
from tests.programs import require
from tests.rules.manifests import (
    CSV_PATH,
    RBAC,
    allow,
    binding,
    bundle,
    crd,
    csv,
    found,
    load,
    owned,
    project,
    role,
    subject,
    text,
)

RULE = "rbac/missing-finalizers"
READ = allow("get list watch", "caches")
STATUS = allow("update", "caches/status")
CREATE = allow("create", "deployments", "apps")
GRANT = allow("update", "caches/finalizers")
MARKER = "// +kubebuilder:rbac:groups=shop.example.com,resources=caches/finalizers,verbs=update"

# Whether each lets its holder name a Cache as a blocking owner. test_against_apiserver.py asks the server too.
GRANTS = [
    (GRANT, True),
    (allow("*", "caches/finalizers"), True),
    (allow("update", "*/finalizers"), True),
    (allow("update", "*"), True),
    (allow("update", "caches/finalizers", "*"), True),
    (allow("*", "deployments/finalizers", "apps"), False),
    (allow("get create patch delete", "caches/finalizers"), False),
    (allow("*", "caches"), False),
    (allow("update", "caches/*"), False),
    (allow("update", "cache/finalizers"), False),
    (allow("update", "caches/finalizers", "other.example.com"), False),
    (allow("update", "caches/finalizers", resourceNames=["another"]), False),
]


def deploy(*objects):
    return {"deploy/rbac.yaml": text(*objects), "deploy/crd.yaml": text(crd())}


@pytest.mark.parametrize(("grant", "suffices"), GRANTS)
def test_only_update_on_the_owners_finalizers_will_do(grant, suffices):
    assert len(found(RULE, deploy(role(STATUS, CREATE, grant), binding()))) == (not suffices)


def test_the_fix_grants_that_and_nothing_more():
    head = deploy(role(STATUS, CREATE, allow("update", "deployments/finalizers", "apps")))
    [finding] = found(RULE, head)

    assert "`deployments/finalizers` does not help" in finding.advice
    assert finding.source_line == ""
    assert load(fixed(head, finding)["deploy/rbac.yaml"])["rules"] == [*load(head["deploy/rbac.yaml"])["rules"], GRANT]


@pytest.mark.parametrize(
    "objects",
    [
        [role(allow("get", "caches/status"), CREATE)],
        [role(STATUS, allow("create", "caches"))],
        [role(READ, allow("patch", "*", "*"), CREATE)],
        [role(STATUS, allow("create", "events leases tokenreviews pods/eviction", ""))],
        [role(allow("update", "routes/status", "route.openshift.io"), CREATE)],
        [role(STATUS, CREATE), binding("manager", subject("developers", None, "Group"))],
        [role(STATUS, CREATE, metadata={"labels": {f"{RBAC}/aggregate-to-admin": "true"}})],
        [role(STATUS, CREATE), binding(), binding("cluster-admin", name="admin")],
        [role(STATUS), role(CREATE, name="other"), binding(), binding("other", subject("another"), name="other")],
        [
            role(STATUS),
            role(allow("create", "configmaps leases", ""), name="lock"),
            binding(),
            binding("lock", name="b"),
        ],
        [role(STATUS, CREATE), role(GRANT, name="other"), binding(), binding("other", name="other")],
    ],
)
def test_spares_what_controls_no_children_or_has_the_grant_elsewhere(objects):
    assert found(RULE, deploy(*objects)) == []


def test_pools_the_roles_of_an_account_across_untouched_files():
    base = {
        **deploy(role(STATUS), binding(), binding("local", kind="RoleBinding", role_kind="Role", namespace="cache"))
    }
    head = {**base, "deploy/local.yaml": text(role(CREATE, name="local", kind="Role", namespace="cache"))}

    assert [finding.location.path for finding in found(RULE, head, base)] == ["deploy/rbac.yaml"]


def test_follows_aggregation():
    aggregate = role(aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"part": "yes"}}]})
    parts = [
        role(r, name=f"part-{n}", metadata={"labels": {"part": "yes"}}) for n, r in enumerate((STATUS, CREATE, GRANT))
    ]

    assert len(found(RULE, deploy(aggregate, binding(), *parts[:2]))) == 1
    assert found(RULE, deploy(aggregate, binding(), *parts)) == []


@pytest.mark.parametrize(
    ("path", "is_own"), [("api/crds/all.yaml", True), ("vendor/other/crd.yaml", False), ("test/crds/all.yaml", False)]
)
def test_needs_a_crd_of_the_repositorys_own(path, is_own):
    base = {path: text(crd())}

    assert len(found(RULE, {**base, "deploy/role.yaml": text(role(STATUS, CREATE))}, base)) == is_own


def test_an_old_lack_stays_old_when_the_rules_are_regrouped():
    regrouped = role(allow("create get", "deployments statefulsets", "apps"), allow("update", "caches caches/status"))

    assert found(RULE, deploy(regrouped), deploy(role(STATUS, CREATE))) == []


def test_an_old_lack_stays_old_when_its_rules_move_to_another_role():
    def tree(first, second):
        return deploy(role(first), role(second, name="other"), binding(), binding("other", name="other"))

    assert found(RULE, tree(CREATE, STATUS), tree(STATUS, CREATE)) == []


def test_reports_a_grant_taken_from_a_controller_without_a_status_rule():
    [finding] = found(RULE, deploy(role(READ, CREATE)), deploy(role(READ, CREATE, GRANT)))

    assert "loses" in finding.message
    assert finding.fix


@pytest.mark.parametrize(
    ("old", "new", "severities"),
    [
        ([allow("get", "pods", ""), allow("update", "pods/finalizers", "")], [allow("get", "pods", "")], ["warning"]),
        ([READ, GRANT], [], []),
        ([READ, allow("update", "*")], [READ], ["warning"]),
        ([allow("*", "*", "")], [allow("get", "pods", "")], []),
        (
            [allow("get update", "deployments deployments/finalizers", "apps")],
            [allow("get", "deployments", "apps")],
            ["notice"],
        ),
        (
            [allow("get update", "deployments deployments/finalizers", "apps")],
            [allow("get", "deployments", "apps"), GRANT],
            [],
        ),
    ],
)
def test_tells_a_lost_grant_from_a_tidy_up(old, new, severities):
    creates = allow("create", "deployments statefulsets", "apps")
    findings = found(RULE, deploy(role(creates, *new)), deploy(role(creates, *old)))

    assert [finding.severity for finding in findings] == severities


def test_an_account_does_not_lose_what_only_another_had():
    def tree(*more):
        shared = binding("shared", subject("reader"), subject(), name="shared")
        return deploy(role(READ, CREATE, name="shared"), shared, role(GRANT, *more), binding())

    assert found(RULE, tree(allow("get", "pods", "")), tree()) == []


def test_a_generated_role_and_its_copy_in_the_csv_are_one_comment_with_the_marker():
    require("kustomize")

    def tree(*rules):
        return {**project(*rules), **bundle(csv(*rules, owns=[owned()]), caches=crd())}

    [comment] = review(tree(STATUS, CREATE), tree(STATUS)).comments

    assert (comment.lead.rule, comment.lead.location.path) == (RULE, "config/rbac/role.yaml")
    assert [copy.location.path for copy in comment.copies] == [CSV_PATH]
    assert {finding.source_line for finding in (comment.lead, *comment.copies)} == {MARKER}
    assert not comment.fix  # The next `make manifests` would erase it.


def test_an_operator_without_go_has_no_marker():
    head = {**project(), **bundle(csv(STATUS, CREATE, owns=[owned()]), caches=crd()), "watches.yaml": "[]"}

    assert [finding.source_line for finding in found(RULE, head)] == [""]


@pytest.mark.parametrize(
    ("sources", "severity"),
    [
        ({"internal/cache_controller.go": "For(&Cache{}).Owns(&Deployment{})"}, "warning"),
        ({"pkg/cache/controller.go": "SetControllerReference(", "pkg/pod_controller.go": ""}, "warning"),
        ({"main.go": ""}, "warning"),
        ({"internal/cache_controller.go": "For(&Cache{})"}, "notice"),
        ({"internal/pod_controller.go": "Owns("}, "notice"),
    ],
)
def test_it_is_a_notice_where_the_go_controller_owns_nothing(sources, severity):
    files = {"rbac.yaml": text(role(STATUS, CREATE)), "crd.yaml": text(crd()), **sources}
    assert [finding.severity for finding in review(files).findings if finding.rule == RULE] == [severity]


@pytest.mark.parametrize("group", ["shop.example.com", "*"])
@pytest.mark.parametrize("status", [[], [allow("update", "*/status")]])
def test_a_wildcard_stands_for_the_projects_own_resources(group, status):
    rules = [allow("get list watch", "*", group), CREATE, *status]
    lacking, whole = deploy(role(*rules)), deploy(role(*rules, allow("update", "*/finalizers", group)))
    [finding] = found(RULE, lacking, whole)

    assert "loses `update` on `caches/finalizers`" in finding.message
    assert len(found(RULE, lacking)) == len(status)
    assert found(RULE, deploy(role(*rules, GRANT)), whole) == []
    assert found(RULE, deploy(role(*rules, allow("get", "pods", ""))), lacking) == []


@pytest.mark.parametrize(
    ("sources", "severity"),
    [
        ({"src/Cache.java": "builder.withBlockOwnerDeletion(false)"}, "notice"),
        ({"main.go": "metav1.OwnerReference{BlockOwnerDeletion: ptr.To(false)}"}, "notice"),
        ({"main.go": "controllerutil.SetOwnerReference(cache, pod, scheme)"}, "notice"),
        ({"main.go": "BlockOwnerDeletion: ptr.To(false)", "pods.go": "ctrl.SetControllerReference("}, "warning"),
        ({"main.go": "metav1.OwnerReference{BlockOwnerDeletion: &blocks}"}, "warning"),
        ({"main.go": "", "main_test.go": "BlockOwnerDeletion: ptr.To(false)"}, "warning"),
    ],
)
def test_it_is_a_notice_where_no_owner_reference_blocks_deletion(sources, severity):
    files = {"rbac.yaml": text(role(STATUS, CREATE)), "crd.yaml": text(crd()), **sources}
    assert [finding.severity for finding in review(files).findings if finding.rule == RULE] == [severity]


@pytest.mark.parametrize(("kept", "severity"), [([STATUS], "warning"), ([], "notice")])
def test_a_role_that_gives_up_the_status_too_is_no_longer_its_controller(kept, severity):
    base, head = deploy(role(READ, CREATE, STATUS, GRANT)), deploy(role(READ, CREATE, *kept))

    assert [it.severity for it in found(RULE, head, base)] == [severity]
