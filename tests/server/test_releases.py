"""What each release stored, in its queue and on GitHub, still opens and still matches."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from dbos import DBOS

from bot.github.markers import read_marker
from bot.server.queue.tables import connect
from tests.fake_github.records import Review, ReviewComment
from tests.programs import require

RELEASES = sorted(path.parent for path in Path(__file__).with_name("releases").glob("*/pulls.json"))


def restore(github, stored):
    repository = github.create_repository(stored["repository"], stored["base"])
    repository.collaborators["maria"] = "write"
    pull = repository.open_pull(stored["change"])
    for fields in stored["reviews"]:
        review = Review(**fields | {"comments": []}, commit_id=pull.head)
        review.comments = [ReviewComment(**comment, review=review) for comment in fields["comments"]]
        pull.reviews.append(review)
    return pull


def topics(reviews):
    posts = (post for review in reviews for post in (review, *review.comments))
    return [topic for post in posts for topic in read_marker(post.body).marker.topics]


def mismatches(pull, stored):
    """A later release may find more, under other rules. It may not lose track of what this one told."""
    earlier = len(stored["reviews"])
    told, (run,) = topics(pull.reviews[:earlier]), pull.check_runs
    rules = {topic.rule for topic in told}
    yield from (f"{topic.rule} is taken for fixed" for topic in told if topic.fixed)
    yield from (f"{topic.rule} is posted again" for topic in topics(pull.reviews[earlier:]) if topic.rule in rules)
    still_open = set(re.findall(r"\| \[`([^`]+)`\]\(#", run.summary))
    if stored["accepted"]:
        yield from (f"{rule} is no longer accepted" for rule in rules & still_open)
    if stored["accepted"] != ("### Accepted" in run.summary) or not (stored["accepted"] or rules <= still_open):
        yield f"the check run says: {run.summary}"


def copy_to_postgres(database, url):
    """Its jobs, into a database that has only the tables of DBOS, as the first release left it."""
    DBOS.migrate(url)
    engine = connect(url)
    with engine.begin() as transaction:
        for name in "queues", "workflow_status", "workflow_input":
            table = sqlalchemy.Table(name, sqlalchemy.MetaData(schema="dbos"), autoload_with=transaction)
            rows = database.execute(f"SELECT * FROM {name}")
            columns = [column for column, *_ in rows.description]
            for row in rows:
                values = {key: it for key, it in zip(columns, row, strict=True) if key in table.c and it != "null"}
                transaction.execute(table.insert().values(values))
    engine.dispose()


@pytest.mark.parametrize("on_postgres", [False, True], ids=["sqlite", "postgres"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
async def test_its_jobs_run_nothing_is_posted_twice_and_its_acceptances_count(
    github, new_server, tmp_path, request, release, on_postgres
):
    require("helm"), require("kustomize")
    pulls = {restore(github, stored): stored for stored in json.loads((release / "pulls.json").read_text())}
    queue = (release / "queue.sql").read_text()
    for pull, stored in pulls.items():
        queue = queue.replace(stored["head"], pull.head)
    variables = {"DATABASE_URL": request.getfixturevalue("postgres").new_url()} if on_postgres else {}
    with closing(sqlite3.connect(tmp_path / "manifest-review.sqlite")) as database:
        database.executescript(queue)
        states = {state for (state,) in database.execute("SELECT status FROM workflow_status")}
        if on_postgres:
            copy_to_postgres(database, variables["DATABASE_URL"])
    assert states >= {"PENDING", "ENQUEUED", "DELAYED"}

    server = await new_server(TAKEOVER_SECONDS="4", **variables).start()
    await server.until_done(len(pulls))
    assert [(stored["name"], fault) for pull, stored in pulls.items() for fault in mismatches(pull, stored)] == []
