"""Counts unfinished jobs in the database. DBOS can only list them, at a cost that grows with the backlog."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Connection, case, cast, func, select, text, union_all

from bot.github.events import Job
from bot.server.queue.lanes import INSTALLATION, Lanes
from bot.server.queue.tables import JOBS

# As DBOS's partial indexes spell them. Otherwise SQLite reads all finished jobs too.
_UNFINISHED = union_all(
    select(JOBS).where(text("status IN ('ENQUEUED', 'PENDING')")), select(JOBS).where(text("status = 'DELAYED'"))
).subquery()


def depths(database: Connection) -> dict[str, int]:
    """By status."""
    return dict(database.execute(select(_UNFINISHED.c.status, func.count()).group_by("status")).all())


def lanes_for(database: Connection, jobs: Collection[Job]) -> Lanes:
    """As far as they bear on these jobs."""
    key = _UNFINISHED.c.queue_partition_key
    installation = cast(_UNFINISHED.c.attributes[INSTALLATION].as_string(), BigInteger)
    is_same_pull = key.in_({job.key for job in jobs})
    counts = (
        select(case((is_same_pull, key)).label("pull"), installation.label("owner"), _UNFINISHED.c.queue_name)
        .add_columns(func.count())
        .where(is_same_pull | installation.in_({job.installation for job in jobs}))
        .group_by("pull", "owner", "queue_name")
    )
    return Lanes(database.execute(counts))
