"""Finds the webhooks that never arrived. GitHub does not send one twice, but it keeps a log."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from itertools import islice

import msgspec
import structlog

from bot.github.api.client import Api
from bot.github.api.errors import Refused
from bot.github.events import EVENTS, UnreadableEvent
from bot.server import metrics
from bot.server.queue.store import Store

_PAGE_SIZE = 100
_MOST_PAGES = 100
_OVERLAP = timedelta(minutes=15)  # A delivery can enter the log late.

log = structlog.get_logger()

Accept = Callable[[str, str, object], Awaitable[bool]]


class Attempt(msgspec.Struct):
    id: int
    guid: str  # The same for every attempt at one webhook.
    event: str
    delivered_at: datetime
    status_code: int


def note_unreadable(delivery: str, event: str | None, reason: str) -> None:
    """It came from GitHub, so a review may be missing."""
    log.error("webhook cannot be read", delivery=delivery, github_event=event, reason=reason)
    metrics.WEBHOOKS.labels("unreadable").inc()


class CatchUp:
    """Reads a missed payload from the log rather than ask for it again, so it works where webhooks cannot arrive."""

    def __init__(self, api: Api, store: Store, accept: Accept) -> None:
        self._api = api
        self._store = store
        self._accept = accept
        self._since: datetime | None = None  # By GitHub's clock. It moves only after a whole round.
        self._seen: set[str] = set()

    async def run(self) -> None:
        attempts = await self._recent_attempts()
        arrived = {attempt.guid for attempt in attempts if 200 <= attempt.status_code < 300}
        self._seen &= {attempt.guid for attempt in attempts}
        missed = {
            attempt.guid: attempt
            for attempt in reversed(attempts)
            if attempt.event in EVENTS and attempt.guid not in arrived and attempt.guid not in self._seen
        }
        oldest_first = iter(missed)
        while batch := list(islice(oldest_first, _PAGE_SIZE)):
            stored = await self._store.known(batch)
            for guid in batch:
                if guid not in stored:
                    await self._recover(missed[guid])
                self._seen.add(guid)
        if attempts:
            self._since = attempts[0].delivered_at - _OVERLAP

    async def _recent_attempts(self) -> list[Attempt]:
        """Newest first."""
        attempts: list[Attempt] = []
        url: str | None = f"/app/hook/deliveries?per_page={_PAGE_SIZE}"
        while url:
            if len(attempts) >= _PAGE_SIZE * _MOST_PAGES:
                log.warning("catching up on the newest deliveries only", deliveries=len(attempts))
                break
            listed, url = await self._api.page(url)
            for attempt in msgspec.convert(listed, list[Attempt]):
                if self._since and attempt.delivered_at < self._since:
                    return attempts
                attempts.append(attempt)
        return attempts

    async def _recover(self, attempt: Attempt) -> None:
        try:
            delivery = await self._api.get(f"/app/hook/deliveries/{attempt.id}")
        except Refused as error:
            log.warning("cannot read a missed webhook", delivery=attempt.guid, error=str(error))
            return
        try:
            is_stored = await self._accept(attempt.event, attempt.guid, delivery["request"]["payload"])
        except UnreadableEvent as error:
            note_unreadable(attempt.guid, attempt.event, str(error))
            return
        if is_stored:
            log.info("caught up on a missed webhook", delivery=attempt.guid)
            metrics.CAUGHT_UP.inc()
