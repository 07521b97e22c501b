"""From a pull request to its first review and check run."""

import pytest

from bot.config import CONFIG_PATH
from bot.review.result import Report
from tests.github.installed_app import CONFIG, RULE, check, pod, pods, writes
from tests.samples import crd

NOT_ROOT = "gcr.io/distroless/static:nonroot"  # With it, removing a UID is safe.


@pytest.mark.parametrize("github", [{"enterprise": False}, {"enterprise": True}], indirect=True)
@pytest.mark.parametrize("fork", [False, True])
async def test_applying_the_suggestion_turns_the_check_green(installed, fork):
    pull = await installed.reviewed(fork=fork)
    (review,), (comment,) = pull.reviews, pull.comments
    assert (review.state, review.commit_id) == ("COMMENTED", pull.head)
    assert (comment.path, comment.side, comment.line) == ("pod.yaml", "RIGHT", 8)
    assert RULE in comment.body
    assert (check(pull).conclusion, check(pull).title) == ("failure", "1 error")
    assert "`pod.yaml:8`" in check(pull).summary

    pull.apply_suggestion(comment)
    await installed.settle()
    assert "runAsUser" not in pull.read("pod.yaml")
    assert check(pull).conclusion == "success"
    assert len(pull.reviews) == 1


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        str.rstrip,
        lambda text: "# \u2028\n" + text,
    ],
    ids=["crlf", "bom", "no final newline", "unusual line breaks"],
)
async def test_suggestions_work_however_a_file_is_saved(installed, saved):
    pull = await installed.reviewed({"new.yaml": saved(pod("new", uid=1000).replace("example.com/app:1", NOT_ROOT))})
    pull.apply_suggestion(pull.comments[0])
    assert pull.read("new.yaml") == saved(pod("new").replace("example.com/app:1", NOT_ROOT))


async def test_a_clean_change_gets_only_a_check_run(installed):
    pull = installed.repo.open_pull({"other.yaml": pod("other")})
    assert writes(await installed.settle()) == ["checks/create"]
    assert check(pull).conclusion == "success"


async def test_a_warning_is_neutral(installed):
    installed.repo.commit({CONFIG_PATH: "podSecurity: none\n"})
    assert check(await installed.reviewed()).conclusion == "neutral"


@pytest.mark.parametrize("count", [1, 1000])
async def test_a_change_without_manifests_takes_at_most_six_calls(installed, count):
    installed.engine = None
    pull = installed.repo.open_pull({f"src/{index}.go": f"package p{index}\n" for index in range(count)})
    assert len(await installed.settle()) <= 6
    assert check(pull).conclusion == "success"


@pytest.mark.parametrize(("changed", "most_calls"), [(1, 12), (100, 20)])
async def test_calls_follow_the_change_and_not_the_repository(installed, changed, most_calls):
    installed.repo.commit(pods(2000, uid=None))
    installed.repo.commit({CONFIG_PATH: "podSecurity: none\n"})  # Looking for signs of OpenShift takes calls too.
    pull = installed.repo.open_pull(pods(changed))
    assert len(await installed.settle()) <= most_calls
    assert len(pull.reviews) == 1


async def test_the_manifests_around_a_change_come_in_the_same_call(installed):
    installed.repo.commit(pods(200, uid=None) | {"app/base/pod.yaml": pod("a"), "app/samples/pod.yaml": pod("b")})

    async def engine(old, new, config, tags):
        calls = len(installed.github.calls)
        await old.read(["app/base/pod.yaml"])
        await new.read(["app/base/pod.yaml", "app/samples/pod.yaml"])
        assert len(installed.github.calls) == calls
        await new.read(["deploy/pod-000.yaml"])
        assert len(installed.github.calls) == calls + 1
        return Report()

    installed.engine = engine
    assert check(await installed.reviewed({"app/base/pod.yaml": pod("c")})).conclusion == "success"


async def test_the_comparison_starts_at_the_merge_base(installed):
    installed.repo.commit({"old.yaml": pod("old", uid=7)})
    pull = installed.repo.open_pull({"other.yaml": pod("other")})
    installed.repo.commit({"old.yaml": pod("old")})
    await installed.settle()
    assert (pull.reviews, check(pull).conclusion) == ([], "success")


async def test_a_deletion_is_commented_on_the_left_also_in_a_renamed_file(installed):
    installed.repo.commit({"crd.yaml": crd("colour", "size")})
    pull = await installed.reviewed({"crd.yaml": None, "crds/widget.yaml": crd("size")})
    (comment,) = pull.comments
    assert (comment.path, comment.side, comment.start_line, comment.line) == ("crds/widget.yaml", "LEFT", 20, 21)
    assert "crd/field-removed" in comment.body
    assert "```suggestion" not in comment.body


async def test_a_deleted_file_takes_a_comment(installed):
    installed.repo.commit({"crd.yaml": crd("size")})
    (comment,) = (await installed.reviewed({"crd.yaml": None})).comments
    assert (comment.path, comment.side) == ("crd.yaml", "LEFT")


@pytest.mark.parametrize(("released", "conclusion"), [(("size",), "success"), (("colour", "size"), "failure")])
async def test_a_crd_is_judged_against_the_latest_release(installed, released, conclusion):
    installed.repo.commit({"operator/crd.yaml": crd("size")})
    installed.repo.tag("cli/v9.0.0")
    installed.repo.tag("2021.03.01")
    installed.repo.commit({"operator/crd.yaml": crd(*released), "README.md": "released"})
    installed.repo.tag("operator/v1.10.0", annotated=True)
    installed.repo.commit({"operator/crd.yaml": crd("colour", "size"), "README.md": "unreleased"})
    installed.repo.tag("cli/v9.1.0")
    installed.repo.tag("v2.0.0-rc.1")
    assert check(await installed.reviewed({"operator/crd.yaml": crd("size")})).conclusion == conclusion


async def test_tags_are_not_read_without_a_break(installed):
    installed.repo.commit({"crd.yaml": crd("size")})
    installed.repo.tag("v1.0.0")
    installed.repo.open_pull({"crd.yaml": crd("colour", "size")})
    assert not [call for call in await installed.settle() if "refs/tags" in str(call.request)]


async def test_tags_are_read_once_however_often_the_engine_asks(installed):
    async def engine(old, new, config, tags):
        assert [await tags(), await tags()] == [[], []]
        return Report()

    installed.engine = engine
    await installed.reviewed()
    assert sum("refs/tags" in str(call.request) for call in installed.github.calls) == 1


async def test_a_file_with_no_patch_is_reviewed_in_the_body(installed):
    padding = "".join(f"# {index:080}\n" for index in range(1500))
    pull = await installed.reviewed({"big.yaml": pod("big", uid=1000) + padding})
    assert pull.comments == []
    assert "`big.yaml:8`" in pull.reviews[0].body
    assert "```diff" in pull.reviews[0].body


async def test_a_file_past_the_first_300_still_gets_its_comment_inline(installed):
    files = {f"docs/{index}.md": f"{index}\n" for index in range(450)}
    pull = await installed.reviewed(files | {"z.yaml": pod("z", uid=1000)})
    assert [comment.path for comment in pull.comments] == ["z.yaml"]


async def test_overlapping_suggestions_become_one(installed):
    context = "{runAsNonRoot: true, runAsUser: 1000}"
    containers = f"[{{name: app, image: {NOT_ROOT}}}]"
    spec = f"{{securityContext: {context}, containers: {containers}}}"
    text = f"apiVersion: v1\nkind: Pod\nmetadata: {{name: x}}\nspec: {spec}\n"
    installed.repo.commit({CONFIG_PATH: "openshift: true\n"})
    pull = await installed.reviewed({"flow.yaml": text})
    (comment,) = pull.comments
    assert RULE in comment.body
    assert "security/seccomp" in comment.body
    pull.apply_suggestion(comment)
    await installed.settle()
    assert check(pull).conclusion == "success"


async def test_a_pull_request_cannot_switch_off_its_own_review(installed):
    ignored = pod("other", uid=5).replace("runAsUser: 5", f"runAsUser: 5  # manifest-review: ignore[{RULE}] legacy")
    pull = await installed.reviewed({CONFIG_PATH: "failOn: never\n", "pod.yaml": pod(uid=1000), "other.yaml": ignored})
    assert check(pull).conclusion == "failure"
    assert f"changes `{CONFIG_PATH}`" in check(pull).summary
    assert f"`other.yaml:8` ignores `{RULE}`: legacy" in check(pull).summary


async def test_the_organisations_configuration_counts_where_there_is_no_other(installed):
    installed.github.create_repository("acme/.github", {CONFIG_PATH: CONFIG[CONFIG_PATH] + "rules: {security: off}\n"})
    assert check(await installed.reviewed()).conclusion == "failure"
    installed.repo.commit({CONFIG_PATH: None})
    assert check(await installed.reviewed()).conclusion == "success"


async def test_a_bad_configuration_is_explained_and_can_be_mended(installed):
    installed.repo.commit({CONFIG_PATH: "openshift: true\nfailon: never\n"})
    pull = await installed.reviewed()
    assert (pull.reviews, check(pull).conclusion) == ([], "failure")
    assert f"{CONFIG_PATH}:2" in check(pull).summary
    assert "`failOn`" in check(pull).summary
    assert check(await installed.reviewed({"README.md": "Other\n"})).conclusion == "success"
    assert check(await installed.reviewed({CONFIG_PATH: "failOn: never\n"})).conclusion == "success"


async def test_breaking_the_configuration_fails_the_check(installed):
    pull = await installed.reviewed({CONFIG_PATH: "failOn: sometimes\n"})
    assert (check(pull).conclusion, check(pull).title) == ("failure", "The configuration is invalid")


@pytest.mark.parametrize(("setting", "conclusion"), [("", "neutral"), ("failOnSkipped: true\n", "failure")])
async def test_a_skipped_file_is_named_and_never_a_pass(installed, setting, conclusion):
    installed.repo.commit({CONFIG_PATH: setting})
    pull = await installed.reviewed({"deep.yaml": "apiVersion: v1\nkind: Pod\nspec: " + "[" * 300 + "]" * 300})
    assert check(pull).conclusion == conclusion
    assert "### Not reviewed\n\n- `deep.yaml`" in check(pull).summary
