import asyncio
import json
import tracemalloc

import msgspec
import pytest

from bot.memory import MIB, Crowded, Pool, TooMuch, hold, parsed_size


async def test_all_work_is_done_and_never_holds_more_than_the_pool():
    pool, holding, starts = Pool(shared=100, own=5), {}, []

    async def grow(name, most):
        starts.append(name)
        try:
            for size in range(1, most + 1):
                hold("files", size)
                holding[name] = size
                assert sum(max(held - 5, 0) for held in holding.values()) <= 100
                await asyncio.sleep(0)
            return name
        finally:
            holding.pop(name, None)

    sizes = [105, 105, 60, 40, 40, 20, 5] * 4
    runs = (pool.run(lambda entry=entry: grow(*entry)) for entry in enumerate(sizes))
    assert await asyncio.gather(*runs) == list(range(len(sizes)))
    assert {starts.count(name) for name, size in enumerate(sizes) if size == 5} == {1}
    assert 1 < max(map(starts.count, starts)) <= 4
    assert pool.free == 100


async def test_a_stream_of_medium_work_does_not_keep_the_largest_waiting():
    pool, ended = Pool(shared=100, own=0), []

    async def work(size):
        hold("files", size)
        for _ in range(10):
            await asyncio.sleep(0)
        ended.append(size)

    tasks = []
    for size in [10, 100, *[10] * 50]:
        tasks.append(asyncio.create_task(pool.run(lambda size=size: work(size))))
        await asyncio.sleep(0)
    await asyncio.gather(*tasks)
    assert ended.index(100) == 1


async def test_what_cannot_fit_alone_is_refused_with_its_largest_part():
    pool = Pool(shared=10 * MIB, own=0)
    with pool.account():
        hold("its diff", 4 * MIB)
        hold("its files", 9 * MIB // 2, "old")
        hold("its files", 3 * MIB, "old")
        hold("its files", 3 * MIB, "new")
        with pytest.raises(TooMuch, match=r"limit of 10 MiB, most of all for its files$"):
            hold("its report", 1)
        with pool.account(), pytest.raises(Crowded):
            hold("its report", 1)
    hold("its report", 2**40)
    assert pool.free == 10 * MIB


@pytest.mark.parametrize("is_ascii", [True, False])
@pytest.mark.parametrize(
    "value",
    [
        [[]] * 9999,
        [{"a": {}}] * 9999,
        ["ab"] * 9999,
        {str(n): n for n in range(9999)},
        "x" * 99999 + "🙂",
        "x" * 99999 + "€",
    ],
    ids=["lists", "objects", "strings", "keys", "emoji", "euro"],
)
def test_the_size_of_json_is_not_underestimated(value, is_ascii):
    encoded = json.dumps([value, 0], ensure_ascii=is_ascii).encode()
    tracemalloc.start()
    parsed = msgspec.json.decode(encoded)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert parsed[0] == value
    assert held <= parsed_size(encoded)
