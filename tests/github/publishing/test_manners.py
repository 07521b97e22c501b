"""What happens on later pushes, and to drafts, other bases, closed pull requests and the merge queue."""

import pytest

from bot.github.markers import read_marker
from tests.github.installed_app import RULE, check, pod, pods, writes

BIG = "".join(f"# {index:080}\n" for index in range(1500))  # GitHub shows no diff of a file with this.


async def test_a_repeated_delivery_writes_nothing(installed):
    installed.repo.open_pull(pods(35) | {"big.yaml": pod("big", uid=1) + BIG})
    installed.github.outbox *= 2
    assert writes(await installed.settle()) == ["pulls/create-review", "checks/create"]


async def test_a_stale_job_writes_nothing(installed):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    pull.push({"README.md": "Other\n"})
    stale, _ = installed.jobs()
    assert (await installed.run(stale)).status == "stale"
    assert writes(installed.github.calls) == []


@pytest.mark.parametrize(
    ("files", "force"),
    [
        ({"pod.yaml": "# Moved\n# down\n" + pod(uid=1000)}, False),
        ({"pod.yaml": pod(uid=1000) + "# Rebased\n"}, True),
        ({"pod.yaml": None, "moved/web.yml": pod(uid=1000)}, False),
    ],
    ids=["moved lines", "force push", "renamed file"],
)
async def test_a_later_push_repeats_nothing(installed, files, force):
    pull = await installed.reviewed()
    pull.push(files, force=force)
    assert writes(await installed.settle()) == ["checks/create"]
    assert check(pull).conclusion == "failure"


async def test_a_later_push_tells_only_what_is_new(installed):
    pull = await installed.reviewed()
    pull.push({"other.yaml": pod("other", uid=5)})
    await installed.settle()
    assert [[comment.path for comment in review.comments] for review in pull.reviews] == [["pod.yaml"], ["other.yaml"]]


async def test_a_new_finding_in_a_told_group_comes_alone(installed):
    pull = await installed.reviewed()
    pull.push({"pod.yaml": pod(uid=1000, group=5)})
    await installed.settle()
    assert "security/fixed-group" in pull.comments[1].body
    assert RULE not in pull.comments[1].body


@pytest.mark.parametrize("contents", ["read", "write"])
async def test_a_fixed_comment_is_edited_hidden_and_resolved_where_allowed(installed, contents):
    installed.github.installation.permissions["contents"] = contents
    pull = await installed.reviewed()
    pull.push({"pod.yaml": pod()})
    await installed.settle()
    (comment,) = pull.comments
    assert f"no longer found as of {pull.head[:7]}" in comment.body
    assert "suggestion" not in comment.body
    assert (comment.minimized, comment.resolved, comment.replies) == (True, contents == "write", [])
    assert f"### Fixed\n\n- `{RULE}` in `pod.yaml`" in check(pull).summary
    pull.push({"README.md": "Other\n"})
    assert writes(await installed.settle()) == ["checks/create"]


async def test_a_finding_hidden_by_a_syntax_error_is_not_fixed(installed):
    pull = await installed.reviewed()
    pull.push({"pod.yaml": pod(uid=1000) + "}{\n"})
    await installed.settle()
    pull.push({"pod.yaml": pod(uid=1000)})
    await installed.settle()
    assert [(RULE in comment.body, comment.minimized) for comment in pull.comments] == [(True, False), (False, True)]


async def test_a_thread_that_a_person_resolved_is_not_raised_again_but_still_fails(installed):
    pull = await installed.reviewed()
    pull.resolve(pull.comments[0])
    pull.push({"pod.yaml": "# Moved\n" + pod(uid=1000)})
    await installed.settle()
    assert (len(pull.comments), check(pull).conclusion) == (1, "failure")


@pytest.mark.parametrize("padding", ["", BIG], ids=["inline", "in the body"])
async def test_a_finding_that_was_fixed_and_comes_back_is_raised_once_more(installed, padding):
    pull = await installed.reviewed({"new.yaml": pod("new", uid=1000) + padding})
    for uid, reviews in [(1000, 1), (None, 1), (1000, 2), (1000, 2)]:
        pull.push({"new.yaml": pod("new", uid) + padding})
        await installed.settle()
        assert len(pull.reviews) == reviews
    assert "Fixed" not in check(pull).summary


async def test_only_the_fixed_section_of_a_body_is_cut_down(installed):
    pull = await installed.reviewed({f"{name}.yaml": pod(name, uid=1000) + BIG for name in "ab"})
    pull.reviews[0].body = pull.reviews[0].body.replace("\n", "\r\n")  # As after an edit in a browser.
    pull.push({"a.yaml": pod("a") + BIG})
    await installed.settle()
    marker, text = read_marker(pull.reviews[0].body)
    _, first, second = text.split(marker.divider)
    assert ("Fixed" in first, "```diff" in first, "`a.yaml:8`" in first) == (True, False, True)
    assert ("Fixed" in second, "```diff" in second) == (False, True)


async def test_thirty_comments_errors_first_and_the_rest_as_room_is_made(installed):
    config = "openshift: true\npodSecurity: none\noverrides: [{paths: [a.yaml], rules: {security: warning}}]\n"
    installed.repo.commit({".github/manifest-review.yml": config})
    pull = await installed.reviewed(pods(34) | {"a.yaml": pod("a", uid=1)})
    assert len(pull.comments) == 30
    assert "a.yaml" not in [comment.path for comment in pull.comments]
    assert "5 more comments" in pull.reviews[0].body
    assert check(pull).summary.count(f"[`{RULE}`]") == 35
    assert check(pull).text.count("### `") == 5

    pull.push({"README.md": "Other\n"})
    await installed.settle()
    assert len(pull.reviews) == 1

    pull.push(pods(3, uid=None) | {"new.yaml": pod("new", uid=1)})
    await installed.settle()
    paths = [comment.path for comment in pull.reviews[1].comments]
    assert paths == ["deploy/pod-030.yaml", "deploy/pod-031.yaml", "new.yaml"]


@pytest.mark.parametrize("user", ["mallory", "manifest-review", "other[bot]"])
async def test_markers_count_only_in_the_apps_own_comments(installed, user):
    original = (await installed.reviewed()).comments[0]
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    copy = {"path": "pod.yaml", "line": 8, "body": original.body}
    pull.add_review(user, {"event": "COMMENT", "body": original.body, "comments": [copy]})
    await installed.settle()
    assert [comment.user for comment in pull.comments] == [user, "manifest-review[bot]"]


async def test_its_comments_are_found_behind_pages_of_others(installed):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    for _ in range(120):
        comment = {"path": "pod.yaml", "line": 8, "body": "Hm"}
        pull.add_review("bob", {"event": "COMMENT", "body": "Hm", "comments": [comment]})
    installed.github.outbox *= 2
    await installed.settle()
    assert len(pull.reviews) == 121


async def test_a_draft_gets_the_check_run_and_comments_once_ready(installed):
    pull = await installed.reviewed(draft=True)
    assert (pull.reviews, check(pull).conclusion) == ([], "failure")
    assert RULE in check(pull).text
    pull.mark_ready()
    await installed.settle()
    assert (len(pull.comments), RULE in check(pull).text) == (1, False)


async def test_a_changed_base_is_reviewed_again(installed):
    installed.repo.commit({"pod.yaml": pod(uid=1000)}, branch="stack")
    pull = await installed.reviewed({"other.yaml": pod("other")}, base="stack")
    assert check(pull).conclusion == "success"
    pull.change_base("main")
    await installed.settle()
    assert (len(pull.comments), check(pull).conclusion) == (1, "failure")


async def test_a_closed_pull_request_is_left_alone(installed):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    pull.close()
    assert writes(await installed.settle()) == []
    pull.comment("/recheck")
    assert writes(await installed.settle()) == ["issues/create-comment"]


@pytest.mark.parametrize(("command", "conclusion"), [("Fine by me", "failure"), ("/accept vendor's image", "success")])
async def test_a_merge_group_gets_a_check_run_that_honours_what_was_accepted(installed, command, conclusion):
    pull = await installed.reviewed()
    pull.reply(pull.comments[0], command, user="maria")
    await installed.settle()
    installed.repo.commit({"README.md": "Main has moved on\n"})
    group = pull.enqueue()
    assert writes(await installed.settle()) == ["checks/create"]
    run = installed.repo.check_runs[-1]
    assert (run.head_sha, run.conclusion) == (group, conclusion)
    pull.rerun_check(run)
    assert writes(await installed.settle()) == ["checks/update"]


async def test_a_finding_in_a_test_fixture_is_listed_and_not_posted(installed):
    pull = await installed.reviewed({"tests/e2e/pod.yaml": pod(uid=1000)})
    assert (pull.reviews, check(pull).conclusion, check(pull).title) == ([], "success", "1 notice")


async def test_a_notice_is_listed_and_not_posted(installed):
    installed.repo.commit({".github/manifest-review.yml": f"rules: {{{RULE}: notice}}\n"})
    pull = await installed.reviewed()
    assert (pull.reviews, check(pull).conclusion, check(pull).title) == ([], "success", "1 notice")
    assert RULE in check(pull).summary
