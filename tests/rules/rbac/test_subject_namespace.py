import pytest

from tests.harness import fixed, tier_of
from tests.programs import require
from tests.rules.manifests import CHART, account, binding, bundle, csv, found, load, project, subject, text
from tests.rules.upgrade.builders import chart as helm_chart
from tests.rules.upgrade.builders import told

RULE = "rbac/subject-namespace"


def deploy(the_binding, *accounts):
    return {"deploy/binding.yaml": text(the_binding), "deploy/accounts.yaml": text(*accounts)}


@pytest.mark.parametrize(("namespace", "severity"), [(None, "error"), ("", "error"), ("old", "warning")])
def test_points_the_subject_at_the_shipped_account(namespace, severity):
    head = deploy(binding("manager", subject(namespace=namespace)), account(namespace="cache"))
    [finding] = found(RULE, head)

    assert finding.severity == severity
    assert load(fixed(head, finding)["deploy/binding.yaml"]) == binding()


@pytest.mark.parametrize("accounts", [[], [account()], [account(namespace="a"), account(namespace="b")]])
def test_guesses_no_namespace(accounts):
    [finding] = found(RULE, deploy(binding("manager", subject(namespace=None)), *accounts))

    assert (finding.error, finding.fix) == ("subjects[0].namespace: Required value", ())


@pytest.mark.parametrize(
    "head",
    [
        deploy(binding("manager", subject(namespace=None), kind="RoleBinding"), account(namespace="cache")),
        deploy(binding("manager", subject("ann", None, "User"), subject("ops", None, "Group"))),
        deploy(binding("manager", subject("prometheus", "monitoring")), account(namespace="cache")),
        deploy(binding(), account()),
        deploy(binding(), account(namespace="${NAMESPACE}")),
        deploy(binding("manager", subject(), subject(namespace="staging")), account(namespace="cache")),
        deploy(binding("manager", subject("default", "other")), account("default", "cache")),
    ],
)
def test_spares_subjects_that_may_be_right(head):
    assert found(RULE, head) == []


def test_notices_a_binding_left_behind_by_its_account():
    [finding] = found(RULE, deploy(binding(), account(namespace="new")), deploy(binding(), account(namespace="cache")))

    assert finding.location.path == "deploy/binding.yaml"


@pytest.mark.parametrize("namespace", [None, "default"])
def test_a_chart_gets_the_release_namespace(namespace):
    require("helm")
    path = "chart/templates/binding.yaml"
    head = {
        **CHART,
        path: text(binding("manager", subject(namespace=namespace))),
        "chart/templates/sa.yaml": text(account()),
    }
    [finding] = found(RULE, head)

    assert fixed(head, finding)[path].replace('"', "").endswith("namespace: {{ .Release.Namespace }}\n")


def test_a_kustomized_subject_gets_the_namespace_as_written():
    require("kustomize")
    head = project(binding=binding("manager", subject(namespace="elsewhere")))
    [finding] = found(RULE, head, project())

    assert fixed(head, finding) == project()


@pytest.mark.parametrize(
    ("the_csv", "named", "severities"),
    [
        (csv(), subject(), ["warning"]),
        (csv(), subject("worker"), ["warning"]),
        (csv(), subject("prometheus", "monitoring"), []),
        (csv(annotations={"operatorframework.io/suggested-namespace": "cache"}), subject(), ["notice"]),
    ],
)
def test_a_bundle_cannot_know_the_namespace_of_its_accounts(the_csv, named, severities):
    head = bundle(the_csv, binding=binding("manager", named), worker=account("worker"))

    assert [finding.severity for finding in found(RULE, head)] == severities


def test_another_namespace_is_safe_only_for_an_account_that_the_binding_reached():
    head = deploy(binding(), account(namespace="new"))

    assert [*map(tier_of, found(RULE, head, deploy(binding(), account(namespace="cache"))))] == ["safe"]
    assert [*map(tier_of, found(RULE, head))] == ["unsafe"]


@pytest.mark.parametrize(("name", "count"), [("cache-operator", 0), ("prometheus", 1)])
def test_a_binding_that_only_goes_into_a_csv_needs_no_namespace(name, count):
    require("kustomize")
    root, base = "config/manifests/kustomization.yaml", project()
    added = {
        root: base[root].replace("]", ", plugin.yaml]"),
        "config/manifests/plugin.yaml": text(binding("manager", subject(name, None))).replace("manager", "plugin"),
    }

    assert len(found(RULE, base | added, base)) == count
    assert found("object/invalid", base | added, base) == []


def test_a_namespace_that_a_new_chart_leaves_to_its_users():
    blank = binding() | {"subjects": [{"kind": "ServiceAccount", "name": "operator", "namespace": None}]}

    assert [it.severity for it in told(helm_chart(blank), family="rbac/subject-namespace")] == ["warning"]


@pytest.mark.parametrize(("file", "count"), [("ci/a-values.yaml", 0), ("values.yaml", 1)])
def test_a_values_file_may_name_the_namespace_that_it_is_installed_in(file, count):
    require("helm")
    template = text(binding("manager", subject(namespace="HERE")))
    head = {
        **CHART,
        "chart/templates/binding.yaml": template.replace("HERE", "{{ .Values.ns | default .Release.Namespace }}"),
        "chart/templates/sa.yaml": text(account()),
        f"chart/{file}": "ns: shop\n",
    }

    assert len(found(RULE, head)) == count
