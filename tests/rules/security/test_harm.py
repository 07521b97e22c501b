"""Which patches are safe to click."""

import pytest

from tests.harness import review, tier_of
from tests.rules.security.manifests import container, found, spec, tree

CLAIM = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
ANY_USER = {"runAsNonRoot": None}
CONFINEMENTS = {"capabilities": "capabilities", "privilege-escalation": "allowPrivilegeEscalation"}
CONFINEMENTS |= {"seccomp": "seccompProfile"}
DEBUG = "gcr.io/distroless/static:debug-nonroot"


def tier(rule, head, base=None, dockerfile=None):
    """Of the rule's one finding. `dockerfile` builds the default container's image."""
    beside = {"web/Dockerfile": dockerfile} if dockerfile else {}
    findings = found({**beside, **tree(head)}, {**beside, **(tree(base) if base else {})})
    [finding] = [each for each in findings if each.rule == f"security/{rule}"]
    return tier_of(finding)


def without(key, context=None, **fields):
    return spec(container(context={key: None, **(context or {})}, **fields), context={**ANY_USER, key: None})


@pytest.mark.parametrize(("rule", "key"), CONFINEMENTS.items())
@pytest.mark.parametrize(
    ("context", "fields", "dockerfile", "expected"),
    [
        ({}, {}, None, "unsafe"),
        ({}, {}, "FROM scratch\n", "unsafe"),
        ({}, {}, "FROM scratch\nUSER 5\n", "safe"),
        ({}, {}, "FROM debian\nUSER web\n", "safe"),
        ({"runAsUser": 0}, {}, "FROM scratch\nUSER 5\n", "unsafe"),
        ({"runAsUser": "${UID}"}, {}, "FROM scratch\nUSER 5\n", "unsafe"),
        ({"runAsUser": 5}, {}, None, "safe"),
        ({"runAsNonRoot": True}, {}, None, "safe"),
        ({"runAsUser": 5}, {"ports": [{"containerPort": 53}]}, None, "unsafe"),
        ({}, {}, "FROM debian\nRUN setcap cap_net_raw+ep /web\nUSER 5\n", "unsafe"),
        ({}, {}, "FROM debian\nRUN chmod u+s /web\nUSER 5\n", "unsafe"),
        ({}, {}, "FROM debian\n# No sudo.\nRUN chmod 0755 /web\nUSER 5\n", "safe"),
    ],
)
def test_confining_is_safe_for_a_container_that_is_not_root(rule, key, context, fields, dockerfile, expected):
    assert tier(rule, without(key, context, **fields), dockerfile=dockerfile) == expected


@pytest.mark.parametrize(("rule", "key"), CONFINEMENTS.items())
def test_restoring_is_safe_unless_the_container_has_changed_too(rule, key):
    base = spec(context=ANY_USER)
    assert tier(rule, without(key), base) == "safe"
    assert tier(rule, without(key, image="example.com/web:2"), base) == "unsafe"
    assert tier(rule, without(key, {"runAsUser": 0}), base) == "unsafe"
    assert tier(rule, {**without(key), "hostPID": True}, base) == "unsafe"


def test_the_image_that_ran_under_run_as_non_root_has_a_number():
    assert tier("run-as-non-root", spec(context=ANY_USER), spec()) == "safe"
    assert tier("fixed-uid", spec(context={"runAsUser": 5}), spec()) == "safe"
    assert tier("run-as-non-root", spec(context={"runAsNonRoot": False}), spec()) == "unsafe"
    assert tier("run-as-non-root", spec(context=ANY_USER), spec(context={"runAsUser": 5})) == "unsafe"
    assert tier("fixed-uid", spec(context={"runAsUser": 5}), spec(context=ANY_USER)) == "unsafe"


def test_a_changed_dockerfile_builds_another_image():
    base = {**tree(spec()), "web/Dockerfile": "FROM scratch\nUSER 5\n"}
    [finding] = found({**tree(spec(context=ANY_USER)), "web/Dockerfile": "FROM example.com/base\n"}, base)
    assert tier_of(finding) == "unsafe"


def test_a_patch_to_the_pod_must_be_safe_for_every_container():
    files = tree(spec(container(), container("proxy"), context=ANY_USER))
    findings = found({**files, "web/Dockerfile": "FROM scratch\nUSER 5\n"})
    assert [tier_of(finding) for finding in findings] == ["unsafe", "unsafe"]
    assert "example.com/proxy:1" in findings[0].unsafe_fix.condition


@pytest.mark.parametrize(("uid", "expected"), [(5, "safe"), (6, "unsafe")])
def test_another_user_may_not_own_the_data(uid, expected):
    head = spec(context={"runAsUser": uid}, volumes=CLAIM)
    assert tier("fixed-uid", head, dockerfile="FROM scratch\nUSER 5\n") == expected


@pytest.mark.parametrize(
    ("volumes", "base", "expected"),
    [
        ([{"name": "tmp", "emptyDir": {}}], None, "safe"),
        ([{"name": "tls", "secret": {"defaultMode": 0o644}}], None, "safe"),
        ([{"name": "tls", "secret": {"items": [{"mode": 0o440}]}}], None, "unsafe"),
        (CLAIM, None, "unsafe"),
        (CLAIM, spec(), "unsafe"),
        (CLAIM, spec(volumes=CLAIM), "safe"),
    ],
)
def test_volumes_may_need_the_group(volumes, base, expected):
    assert tier("fixed-group", spec(context={"fsGroup": 5}, volumes=volumes), base) == expected


def test_a_special_selinux_type_or_shared_data_may_need_the_options():
    assert tier("fixed-selinux-level", spec(context={"seLinuxOptions": {"level": "s0", "type": "spc_t"}})) == "unsafe"
    assert tier("fixed-selinux-level", spec(context={"seLinuxOptions": {"level": "s0"}}, volumes=CLAIM)) == "unsafe"


def test_unconfined_is_asked_for():
    assert tier("seccomp", spec(context={"seccompProfile": {"type": "Unconfined"}}), spec()) == "unsafe"


def test_a_setting_that_begins_to_count_is_judged_like_a_new_one():
    read_only = {"readOnlyRootFilesystem": True}
    assert tier("misplaced-field", spec(context=read_only)) == "unsafe"
    assert tier("misplaced-field", spec(context=read_only), spec(container(context=read_only))) == "safe"


def test_taking_the_shell_away_is_safe_where_it_was_not_there_before():
    plain = DEBUG.replace("debug-", "")
    head, base = (spec(container(image=image, command=["/web"])) for image in (DEBUG, plain))
    assert (tier("debug-image", head), tier("debug-image", head, base)) == ("unsafe", "safe")
    [finding] = found({"Dockerfile": f"FROM {DEBUG}\n"}, {"Dockerfile": f"FROM {plain}\n"})
    assert tier_of(finding) == "safe"


def test_nonroot_has_a_known_number_only_in_distroless():
    assert tier("image-user", spec(), dockerfile="FROM example.com/base\nUSER nonroot\n") == "unsafe"


@pytest.mark.parametrize(
    ("path", "tag", "released", "expected"),
    [
        ("web/Dockerfile", "v1.0.0", "FROM scratch\n", "unsafe"),
        ("web/Dockerfile", "v1.0.0", "FROM scratch\nUSER 5\n", "safe"),
        ("web/Dockerfile", "main", "FROM scratch\n", "safe"),
        ("build/Dockerfile", "v1.0.0", "FROM example.com/base\n", "unsafe"),
        ("build/Dockerfile", "v1.0.0", "FROM scratch\nUSER 5\n", "safe"),
        ("build/Dockerfile", "v7.2", "FROM scratch\n", "safe"),
    ],
)
def test_a_released_image_was_built_from_the_releases_dockerfile(path, tag, released, expected):
    def files(**context):
        return {
            **tree(spec(container(image=f"example.com/web:{tag}"), context=context)),
            path: "FROM scratch\nUSER 5\n",
        }

    [finding] = review(files(runAsUser=1000), files(), release={path: released}).findings
    assert tier_of(finding) == expected


@pytest.mark.parametrize(("dockerfile", "expected"), [({}, "unsafe"), ({"web/Dockerfile": "FROM scratch\n"}, None)])
def test_unquoting_a_setting_that_may_stop_the_container_is_not_safe(dockerfile, expected):
    findings = review(dockerfile | tree(spec(context={"runAsNonRoot": "true"})), dockerfile).findings
    assert [(finding.rule, tier_of(finding)) for finding in findings] == [("object/wrong-type", expected)]
