"""Keeps each installation within GitHub's hourly limit on creating content, over all processes and restarts.

No header tells how much of it is left, and GitHub may ban an App that keeps passing it.
"""

import time
from contextlib import suppress

from sqlalchemy import Connection, bindparam, delete, insert, select

from bot.github.api.errors import RateLimited
from bot.server.queue.store import DatabaseDown, Store
from bot.server.queue.tables import WRITES

_HOUR = 3600
_PART_FOR_NEW_JOBS = 0.9  # The rest lets the running ones finish, so that no review stands without its check run.
_NTH_NEWEST = (
    select(WRITES.c.at)
    .where(WRITES.c.installation == bindparam("installation"))
    .order_by(WRITES.c.at.desc())
    .offset(bindparam("newer"))
    .limit(1)
)


class WriteAllowance:
    """A limit of 0 is none. While the database is down, GitHub's own answer is the only limit."""

    def __init__(self, store: Store, per_hour: int) -> None:
        self._store = store
        self._per_hour = per_hour

    async def admit_job(self, installation: int) -> None:
        """Raises `RateLimited` before the work is done, rather than after."""
        most = max(int(self._per_hour * _PART_FOR_NEW_JOBS), 1)
        if self._per_hour:
            with suppress(DatabaseDown):
                await self._store.read(lambda database: _require_fewer(database, installation, most))

    async def spend(self, installation: int) -> None:
        def record(database: Connection) -> None:
            _require_fewer(database, installation, self._per_hour)
            database.execute(insert(WRITES), {"installation": installation, "at": time.time()})

        if self._per_hour:
            with suppress(DatabaseDown):
                await self._store.transact(record, topic=installation)

    async def prune(self) -> None:
        old = delete(WRITES).where(WRITES.c.at < time.time() - _HOUR)
        await self._store.transact(lambda database: database.execute(old))


def _require_fewer(database: Connection, installation: int, most: int) -> None:
    at = database.scalar(_NTH_NEWEST, {"installation": installation, "newer": most - 1})
    if at is not None and (wait := at + _HOUR - time.time()) > 0:
        raise RateLimited(wait)
