"""Who gets a core, on a clock that the test moves."""

import asyncio
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from bot.isolation import cores

STEP = 0.05


@pytest.fixture
def play(monkeypatch):
    async def run(count, reviews):
        """Each review has an owner, an arrival and the seconds that it needs. Gives the times at which they end."""
        clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
        monkeypatch.setattr(cores, "time", clock)
        shared, turns, had, ends = cores.Cores(count), {}, Counter(), {}
        while len(ends) < len(reviews):
            for index, (owner, arrival, _) in enumerate(reviews):
                if arrival <= clock.now and index not in turns:
                    stack = ExitStack()
                    turn = stack.enter_context(shared.turn(owner))
                    turns[index] = turn, stack, asyncio.create_task(turn.take())
            await asyncio.sleep(0)
            running = [index for index in turns.keys() - ends if turns[index][0].granted.is_set()]
            assert len(running) <= count
            clock.now += STEP
            for index in running:
                had[index] += STEP
                if had[index] >= reviews[index][2]:
                    ends[index] = clock.now
                    turns[index][1].close()
            shared._reconsider()
        return [ends[index] for index in range(len(reviews))]

    return run


@pytest.mark.parametrize("seconds", [0.3, 1.5, 5])
@pytest.mark.parametrize("count", [1, 2])
async def test_a_newcomer_does_not_wait_for_the_older_reviews_of_busy_owners(play, count, seconds):
    bursts = [(owner, 0, seconds) for owner in range(count) for _ in range(12)]
    *_, end = await play(count, [*bursts, ("newcomer", 1, 0.2)])
    assert end < 1.5


async def test_two_busy_owners_share_one_core_however_long_one_had_it_alone(play):
    early, late = await play(1, [("early", 0, 65), ("late", 60, 30)])
    assert early < 80 < late


async def test_small_reviews_of_many_owners_run_in_the_order_of_their_arrival(play):
    ends = await play(1, [(owner, 0, 0.1) for owner in range(30)])
    assert ends == sorted(ends)
    assert ends[0] < 0.2
