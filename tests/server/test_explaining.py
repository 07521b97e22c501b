"""The App shows its work, and answers the commands that it cannot carry out."""

import re

from bot.github.publishing.links import rule_explained
from rules.engine.registry import rule_ids
from tests.programs import require
from tests.render.helm.charts import VALUES, chart
from tests.server.pulls import BASE, CHANGE, RULE, open_pull, settle


def said_by_the_app(comments):
    return [comment.body.split("\n\n", 1)[1] for comment in comments if comment.user.endswith("[bot]")]


async def test_commands(github, server):
    pull = open_pull(github)
    pull.repository.collaborators["maria"] = "write"
    await settle(github, server)
    (thread,) = pull.comments
    assert thread.body.endswith(f"Reply `/accept REASON`, or add `# manifest-review: ignore[{RULE}] REASON`.</sub>")

    async def after(body, user="maria", *, in_thread=False):
        """The check's conclusion, and the replies that the comment got. Its webhook comes twice."""
        comments = thread.replies if in_thread else pull.conversation
        earlier = len(said_by_the_app(comments))
        pull.reply(thread, body, user) if in_thread else pull.comment(body, user)
        github.outbox.append(github.outbox[-1]._replace(guid=f"again-{comments[-1].id}"))
        await settle(github, server)
        return pull.check_runs[-1].conclusion, *said_by_the_app(comments)[earlier:]

    assert await after("/accept", in_thread=True) == (
        "failure",
        "Nothing was accepted: give a reason, as in `/accept REASON`.",
    )
    assert await after("/accept security/fixed-id agreed") == (
        "failure",
        f"There is no finding of `security/fixed-id`. Did you mean `{RULE}`?",
    )
    assert "needs write access" in (await after(f"/accept {RULE} mine", pull.author))[1]
    assert await after("/manifest-review help", "stranger") == ("failure",)
    assert "| `/recheck` |" in (await after("/manifest-review help", pull.author))[1]
    assert (await after("/acept agreed"))[1].startswith("There is no command `acept`.")
    assert await after(f"/unaccept {RULE}") == ("failure", "That is not accepted.")

    assert await after("/manifest-review accept agreed", in_thread=True) == ("success",)
    assert await after(f"/unaccept {RULE}") == ("failure",)
    assert await after(f"/manifest-review accept {RULE} agreed after all") == ("success",)
    assert await after("/unaccept", in_thread=True) == ("failure",)
    assert len(pull.comments) == 1
    pull.close()
    await settle(github, server)
    assert "closed" in (await after("/recheck"))[1]


async def test_the_check_run_shows_units_changes_and_links(github, server):
    require("helm")
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: {{ .Values.password }}}\n"
    repository = github.create_repository(
        "acme/charts", chart({"templates/db.yaml": secret}, values=VALUES + "password: a")
    )
    values = "podSecurityContext: {}\nsecurityContext: {}\npassword: hunter2\n"
    pull = repository.open_pull({"web/values.yaml": values})
    await settle(github, server)

    (run,) = pull.check_runs
    assert run.title == f"{len(pull.comments)} warning{'s' * (len(pull.comments) > 1)}"
    assert "### Reviewed\n\n- `chart web`: 2 objects" in run.summary
    assert f"]({github.web_url}/acme/charts/blob/{pull.head}/web/" in run.summary
    linked = set(re.findall(r"\]\(#user-content-([\w-]+)\)", run.summary))
    assert len(linked) > len(pull.comments)
    assert linked == set(re.findall(r'<a name="([\w-]+)">', run.summary))
    assert "-     spec.template.spec.containers[web].securityContext.allowPrivilegeEscalation: false" in run.text
    assert "+     stringData.password: (hidden)" in run.text
    assert "hunter2" not in run.summary + run.text

    broken = repository.open_pull({"web/templates/db.yaml": "{{ .Values.no.such }}"})
    await settle(github, server)
    assert broken.check_runs[0].text.endswith("Of what could be compared, no rendered object differs.")


def test_an_explanation_links_only_to_the_web():
    targets = {target for id in rule_ids() for target in re.findall(r"\]\((.{8})", rule_explained(id))}
    assert targets <= {"https://"}
    assert "OLM has the table" in rule_explained("bundle/invalid")


async def test_the_check_run_says_which_files_a_search_passed_over(github, server):
    others = {f"apps/{number}/app.yaml": f"# {number}\n" for number in range(600)}
    pull = github.create_repository("acme/large", BASE | others).open_pull(CHANGE)
    await settle(github, server)
    assert "were not sought in 501 files whose names do not tell. `manifest-review check`" in pull.check_runs[0].summary


async def test_a_change_too_large_to_show_keeps_to_the_size_limit_and_says_what_is_left_out(github, server):
    def settings(value):
        fields = "".join(f"  setting-{number}: {value * 50}\n" for number in range(30))
        head = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: map-{}}}\ndata:\n"
        return {"deploy/settings.yaml": "".join(head.format(number) + fields for number in range(20))}

    mistakes = "".join(
        f"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {'x' * 200}-{number}}}\ndata: {{a b: é}}\n"
        for number in range(250)
    )
    repository = github.create_repository("acme/wide", BASE | settings("é"))
    many_fields = repository.open_pull(settings("ü"))
    many_findings = repository.open_pull({"deploy/mistakes.yaml": mistakes})
    await settle(github, server)  # The fake refuses a text that GitHub would.

    (run,) = many_fields.check_runs
    assert run.conclusion == "success"
    assert run.text.count("~ ConfigMap map-") == 20
    assert "There is no room here for their fields. `manifest-review diff" in run.text
    (run,) = many_findings.check_runs
    assert (run.conclusion, run.title, len(many_findings.comments)) == ("failure", "250 errors", 30)
    assert f"…and {250 - run.summary.count('| 🔴')} more." in run.summary
    assert "more.\n\n### Rendered changes\n\n250 objects: 250 added." in run.text
