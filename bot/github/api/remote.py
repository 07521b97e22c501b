"""A repository on GitHub, as one credential sees it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from bot.github.api.cache import ObjectCache
from bot.github.api.client import Api

T = TypeVar("T")
Item = TypeVar("Item")

_CALLS_AT_ONCE = 8


class Remote(NamedTuple):
    api: Api
    name: str  # owner/name
    cache: ObjectCache
    installation: int = 0  # 0 with a person's token, as is `app_id`.
    app_id: int = 0

    @property
    def url(self) -> str:
        return f"/repos/{self.name}"

    @property
    def scope(self) -> Hashable:
        return self.installation, self.name

    @property
    def variables(self) -> Mapping[str, str]:
        owner, name = self.name.split("/")
        return {"owner": owner, "name": name}

    async def objects(self, ids: Sequence[str], selection: str) -> list[Any]:
        """Some fields of many git objects, in one query."""
        parameters = "".join(f", $o{index}: GitObjectID" for index in range(len(ids)))
        fields = " ".join(f"o{index}: object(oid: $o{index}) {{ {selection} }}" for index in range(len(ids)))
        query = f"query($owner: String!, $name: String!{parameters})"
        query += f" {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
        aliases = {f"o{index}": oid for index, oid in enumerate(ids)}
        found = (await self.api.graphql(query, {**self.variables, **aliases}))["repository"]
        return [found[alias] for alias in aliases]


async def each(call: Callable[[Item], Awaitable[T]], items: Iterable[Item]) -> list[T]:
    """The results in order. A few calls run at a time, and none goes on after one has failed."""
    slots = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def run(item: Item) -> T:
        async with slots:
            return await call(item)

    tasks = [asyncio.create_task(run(item)) for item in items]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
