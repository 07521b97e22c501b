"""Bursts, limits and a database that refuses a write. How fast and in how much memory is for the benchmark."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from bot.server.queue.tables import connect
from tests.programs import require
from tests.server.pulls import BASE, CHANGE, RULE, Hold, assert_reviewed_once, open_pull, until_checked
from tests.waiting import until

# Of a success, DBOS then tries to record an error. For the first repository that fails too.
_ENDING = "NEW.status = 'SUCCESS' OR NEW.status = 'ERROR' AND NEW.queue_partition_key = 'acme/app-0#1'"
REFUSE_ENDINGS = {
    "sqlite": f"""CREATE TRIGGER refuse BEFORE UPDATE ON workflow_status WHEN {_ENDING}
        BEGIN SELECT RAISE(ABORT, 'disk is full'); END""",
    "postgresql": f"""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''disk is full''; END';
        CREATE TRIGGER refuse BEFORE UPDATE ON dbos.workflow_status FOR EACH ROW
        WHEN ({_ENDING}) EXECUTE FUNCTION refuse()""",
}
ALLOW_ENDINGS = {"sqlite": "DROP TRIGGER refuse", "postgresql": "DROP FUNCTION refuse CASCADE"}
ENDLESS_CHART = {
    "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "app/templates/a.yaml": "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}\n",
}


@pytest.fixture(params=["sqlite", "postgres"])
async def shared(request, new_server, tmp_path):
    """Servers on one database, and that database. Each installation may write 10 times an hour."""
    on_sqlite = request.param == "sqlite"
    url = f"sqlite:///{tmp_path}/queue.sqlite" if on_sqlite else request.getfixturevalue("postgres").new_url()
    roles = ["serve"] if on_sqlite else ["serve", "worker"]
    engine = connect(url)
    yield (
        await asyncio.gather(*(new_server(it, DATABASE_URL=url, WRITES_PER_HOUR="10").start() for it in roles)),
        engine,
    )
    engine.dispose()


async def test_a_refused_write_blocks_no_pull_request_and_the_hourly_limit_is_kept(github, shared):
    servers, engine = shared

    def logged(event):
        return [entry for server in servers for entry in server.logged(event)]

    def sql(statement):
        with engine.begin() as database:
            return database.exec_driver_sql(statement).rowcount

    sql(REFUSE_ENDINGS[engine.dialect.name])
    stuck, misrecorded = open_pull(github), open_pull(github)
    await github.deliver()
    await until(lambda: len(logged("Exception encountered in asynchronous workflow:")) >= 2)
    sql(ALLOW_ENDINGS[engine.dialect.name])
    stuck.push(BASE)

    github.writes_per_hour = 10
    busy = github.create_repository("acme/busy", BASE, github.install())
    pulls = [busy.open_pull(CHANGE) for _ in range(7)]
    await github.deliver()
    await until(lambda: len(logged("rate limited")) + len(busy.check_runs) == len(pulls))
    assert 9 <= len(busy.installation.writes) <= 10
    assert all(3000 < entry["wait"] <= 3600 for entry in logged("rate limited"))

    schema = "" if engine.dialect.name == "sqlite" else "dbos."
    delayed = f"UPDATE {schema}workflow_status SET delay_until_epoch_ms = %s WHERE status = 'DELAYED'"
    await until(lambda: sql(delayed % "delay_until_epoch_ms") == len(logged("rate limited")))
    busy.installation.writes.clear()  # An hour passes.
    sql(f"UPDATE {schema}manifest_review_writes SET at = at - 3600")
    sql(delayed % 1)
    await until_checked(stuck, *pulls)
    await until(lambda: [entry["repository"] for entry in logged("job done")].count(misrecorded.repository.name) == 2)
    assert_reviewed_once(misrecorded, *pulls)
    assert 403 not in [call.status for call in github.calls]
    assert logged("job was left pending and is queued again")
    assert [run.conclusion for run in stuck.repository.check_runs] == ["failure", "success"]


async def test_a_small_review_passes_a_burst_of_endless_ones_which_keep_to_their_core(github, new_server):
    require("helm")
    server = await new_server(REVIEW_CORES="1").start()
    busy = github.create_repository("acme/busy", BASE)
    for _ in range(40):
        busy.open_pull(ENDLESS_CHART)
    await github.deliver()

    def states_of_helms():
        states = []
        for process in psutil.Process(server.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                states += [process.status() == psutil.STATUS_STOPPED] * (os.path.basename(process.exe()) == "helm")
        return sorted(states)

    await until(lambda: states_of_helms()[:2] == [False, True])  # One runs, and the others are paused.
    small = open_pull(github)
    await github.deliver()
    await until_checked(small)
    assert_reviewed_once(small)
    assert not busy.check_runs


def open_files(pid):
    return [path.resolve() for path in Path(f"/proc/{pid}/fd").iterdir()]


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="only Linux shows open files that have no name")
async def test_helm_counts_towards_the_time_limit_and_large_files_wait_on_disk(github, new_server, tmp_path):
    require("helm")
    (temporary := tmp_path / "temporary").mkdir()
    server = await new_server(REVIEW_TIMEOUT_SECONDS="2", TMPDIR=str(temporary)).start()
    github.most_tree_entries = 3  # So that the listing is put together from parts.
    hold = Hold(github, "pulls/create-review")
    large = open_pull(github, {path: f"{text}# {'x' * 600_000}\n" for path, text in CHANGE.items()})
    endless = open_pull(github, ENDLESS_CHART)
    await github.deliver()
    await hold.reached()
    held = open_files(server.process.pid)
    hold.release()
    await server.until_done(2)
    assert any(path.parent == temporary and path.name.endswith("(deleted)") for path in held)
    assert [(len(review.comments), RULE in review.body) for review in large.reviews] == [(0, True)]
    assert "limit of 2 s of CPU time" in endless.check_runs[0].summary
