"""Pull requests that change nothing but Go."""

from tests.operators import CONTROLLER, CRD, HOOK, OPERATOR, ROLE, TYPES, WEBHOOKS, controller, crd, grant, role, types

SECRETS = "// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get\n"


async def test_types_and_markers_are_reviewed_on_their_lines(github, server):
    repository = github.create_repository("acme/operator", OPERATOR)
    changes = [{TYPES: types('Name string `json:"name,omitempty"`')}, {CONTROLLER: controller(SECRETS)}]
    pulls = [repository.open_pull(change) for change in changes]
    await github.deliver()
    await server.until_done(len(pulls))
    assert [[(it.path, it.line) for it in pull.comments] for pull in pulls] == [[(TYPES, 7)], [(CONTROLLER, 4)]]
    assert all("drift/source" in pull.comments[0].body for pull in pulls)


async def test_webhook_markers_and_the_constants_of_an_enum_are_reviewed(github, server):
    path, constants = "api/v1/modes.go", 'package v1\n\nconst Full Mode = "Full"\n'
    enum = {
        TYPES: types('Mode Mode `json:"mode,omitempty"`', "// +k8s:enum\ntype Mode string\n"),
        CRD: crd({"mode": {"type": "string", "enum": ["Full"]}}),
    }
    repository = github.create_repository("acme/operator", OPERATOR | WEBHOOKS | enum | {path: constants})
    changes = [{HOOK: WEBHOOKS[HOOK].replace("create;", "")}, {path: constants + 'const Delta Mode = "Delta"\n'}]
    pulls = [repository.open_pull(change) for change in changes]
    await github.deliver()
    await server.until_done(len(pulls))
    assert [[(it.path, it.line) for it in pull.comments] for pull in pulls] == [[(HOOK, 3)], [(path, 4)]]


async def test_a_safe_patch_is_a_suggestion_on_the_marker(github, server):
    markers = (
        "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=create\n"
        "// +kubebuilder:rbac:groups=data.example.com,resources=backups/status,verbs=update\n"
    )
    rules = grant("deployments", "create", group="apps"), grant("backups/status", "update", group="data.example.com")
    repository = github.create_repository("acme/operator", OPERATOR)
    owning = controller(markers).replace("{}", "{ ctrl.SetControllerReference(backup, deployment, scheme) }")
    pull = repository.open_pull({CONTROLLER: owning, ROLE: role(*rules), CRD: crd()})
    await github.deliver()
    await server.until_done(1)
    (comment,) = pull.comments
    assert (comment.path, comment.line) == (CONTROLLER, 5)
    assert "backups/finalizers" in comment.body.partition("```suggestion")[2]


async def test_other_go_takes_at_most_eight_calls(github, server):
    base = OPERATOR | {"config/crd/kustomization.yaml": "resources: [bases/data.example.com_backups.yaml]\n"}
    change = {
        CONTROLLER: controller().replace("{}", "{ println() }"),
        TYPES: types(more="\nfunc (b *Backup) Ready() bool { return true }\n"),
        "api/v1/conditions.go": 'package v1\n\nconst Ready Condition = "Ready"\n',
        "api/v1/backup_test.go": f"package v1\n\n{SECRETS}",
        "pkg/client/answer.go": 'package client\n\ntype Answer struct {\n\tID int `json:"id"`\n}\n',
    }
    pull = github.create_repository("acme/operator", base).open_pull(change)
    await github.deliver()
    await server.until_done(1)
    assert pull.check_runs[0].conclusion == "success"
    assert len(github.calls) <= 8
