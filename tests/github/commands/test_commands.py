from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config import CONFIG_PATH
from bot.github.api.checks import CHECK_NAME
from bot.github.commands.parsing import commands_in
from bot.github.events import EVENTS, Job, UnreadableEvent, job_for
from tests.github.installed_app import RULE, check, pod, writes


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/recheck", [("recheck", "")]),
        ("Thanks!\r\n/Recheck please\r\n", [("recheck", "please")]),
        ("> Why?\n\n/accept it needs `uid` *1*", [("accept", "it needs `uid` *1*")]),
        ("/accept a/b one  \n/accept c/d two", [("accept", "a/b one"), ("accept", "c/d two")]),
        ("Try /recheck", []),
        ("/rechecked", []),
        ("/accept/x", []),
        ("> /recheck", []),
        ("> Quoted\n/recheck", []),
        ("`/recheck`", []),
        ("`code\n/recheck\n`", []),
        ("```\n/recheck\n```", []),
        ("~~~\n\n/recheck", []),
        ("    /recheck", []),
        ("<!--\n/recheck\n-->", []),
        ("<pre>\n\n/recheck\n</pre>", []),
        ("- /recheck", []),
    ],
)
def test_a_command_starts_a_line_outside_quotes_and_code(body, expected):
    assert commands_in(body) == expected


@pytest.mark.parametrize(("lines_before", "is_found"), [(499, True), (500, False)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_only_the_first_lines_of_a_comment_are_read(lines_before, is_found, line_end):
    assert bool(commands_in(f"Text{line_end}" * lines_before + "/recheck")) == is_found


@pytest.mark.parametrize("event", ["pull_request", "issue_comment", "pull_request_review_comment", "check_run"])
@pytest.mark.parametrize("with_nulls", [False, True])
async def test_a_payload_needs_only_the_usual_fields(installed, event, with_nulls):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    if event == "check_run":
        await installed.settle()

    def fields(nulls, **usual):
        return usual | dict.fromkeys(nulls.split() if with_nulls else ())

    shape = fields("user updated_at", number=1, head=fields("repo", sha=pull.head))
    comment = fields("created_at in_reply_to_id", id=7, body="/recheck", user=fields("type", login="maria"))
    payload = {
        "pull_request": fields("before", action="synchronize", pull_request=shape),
        "issue_comment": {"action": "created", "comment": comment, "issue": shape | {"pull_request": {}}},
        "pull_request_review_comment": {"action": "created", "comment": comment, "pull_request": shape},
        "check_run": {"action": "rerequested", "check_run": fields("external_id", name=CHECK_NAME, head_sha=pull.head)},
    }[event]
    installed.github.outbox.clear()
    installed.github.queue(
        event, payload | {"installation": {"id": 1}, "repository": {"full_name": installed.repo.name}}
    )
    assert writes(await installed.settle())[-1].startswith("checks/")
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


_KEYS = st.sampled_from(["action", "pull_request", "issue", "comment", "check_run", "merge_group", "number", "head"])
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["opened", "created"]), lambda inner: st.dictionaries(_KEYS, inner)
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.sampled_from([*EVENTS, "ping"]), _JSON)
def test_a_malformed_payload_gives_no_job(event, payload):
    with suppress(UnreadableEvent):
        assert job_for(event, payload) is None


async def test_a_job_survives_storage(installed):
    installed.repo.open_pull({"a": "b"}).comment(f"/accept {RULE} fine")
    jobs = installed.jobs()
    assert [msgspec.json.decode(msgspec.json.encode(job), type=Job) for job in jobs] == jobs
    assert [job.key for job in jobs] == ["acme/operator#1"] * 2


@pytest.mark.parametrize("user", ["alice", "maria"])
@pytest.mark.parametrize("in_thread", [False, True])
async def test_recheck_rewrites_the_check_run(installed, user, in_thread):
    pull = await installed.reviewed()
    installed.repo.commit({CONFIG_PATH: "openshift: true\npodSecurity: none\nfailOn: never\n"})
    command = pull.reply(pull.comments[0], "/recheck", user) if in_thread else pull.comment("/recheck", user)
    await installed.settle()
    assert (command.reactions, check(pull).conclusion, len(pull.reviews)) == (["eyes"], "neutral", 1)


@pytest.mark.parametrize("button", ["rerun_check", "rerun_suite"])
async def test_the_rerun_buttons_work_for_a_fork(installed, button):
    pull = await installed.reviewed(fork=True)
    getattr(pull, button)()
    assert writes(await installed.settle()) == ["checks/update"]


@pytest.mark.parametrize(
    ("user", "body"),
    [
        ("mallory", "/recheck"),
        ("tom", "/recheck"),
        ("ci[bot]", "/recheck"),
        ("mallory", "/acept"),
        ("maria", "/retest"),
    ],
)
async def test_a_command_from_anyone_else_causes_no_write(installed, user, body):
    installed.repo.collaborators |= {"tom": "triage", "ci[bot]": "admin"}
    pull = await installed.reviewed()
    pull.comment(body, user)
    assert writes(await installed.settle()) == []


async def test_the_author_cannot_accept_along_with_a_recheck(installed):
    pull = await installed.reviewed()
    pull.comment(f"/recheck\n/accept {RULE} it is mine")
    await installed.settle()
    assert check(pull).conclusion == "failure"


async def test_accept_in_a_thread_covers_that_thread_only(installed):
    pull = await installed.reviewed({"a.yaml": pod("a", uid=1), "b.yaml": pod("b", uid=1)})
    command = pull.reply(pull.comments[0], "/accept the image needs it, says @bob", "maria")
    installed.github.outbox *= 2
    await installed.settle()
    assert (command.reactions, check(pull).title, len(pull.reviews)) == (["+1"], "1 error, 1 accepted", 1)
    assert "`a.yaml:8`, by `maria`: the image needs it, says `@bob`" in check(pull).summary


@pytest.mark.parametrize("draft", [False, True])
async def test_accept_lasts_across_pushes_and_renames_and_covers_no_later_finding(installed, draft):
    pull = await installed.reviewed(draft=draft)
    pull.comment(f"/accept `{RULE}` agreed", "maria")
    await installed.settle()
    assert check(pull).conclusion == "success"
    pull.push({"pod.yaml": None, "web.yaml": pod(uid=1000)}, force=True)
    await installed.settle()
    assert check(pull).conclusion == "success"
    pull.push({"later.yaml": pod("later", uid=1)})
    await installed.settle()
    assert (check(pull).conclusion, check(pull).title) == ("failure", "1 error, 1 accepted")


async def test_an_accept_that_runs_late_covers_only_what_its_writer_saw(installed):
    pull = await installed.reviewed()
    pull.comment(f"/accept {RULE} agreed", "maria")
    (late,) = installed.jobs()
    installed.github.seconds_ahead = 60
    pull.push({"later.yaml": pod("later", uid=1)})
    await installed.settle()
    await installed.run(late)
    assert (check(pull).conclusion, check(pull).title) == ("failure", "1 error, 1 accepted")


@pytest.mark.parametrize("body", ["/accept", f"/accept {RULE}", "/accept crd/removed not here", "/accept it is fine"])
async def test_an_accept_that_covers_nothing_gets_a_puzzled_reaction(installed, body):
    pull = await installed.reviewed()
    command = pull.comment(body, "maria")
    await installed.settle()
    assert (command.reactions, check(pull).conclusion) == (["confused"], "failure")
