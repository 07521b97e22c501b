import math
import random

import pytest

from bot.errors import UserError
from bot.github.reading import comparison
from bot.github.reading.comparison import compare


@pytest.fixture
def remote(installed, monkeypatch):
    monkeypatch.setattr(comparison, "_COMMITS_PER_PAGE", 5)
    installed.github.fail("repos/compare-commits", "diff-too-large", times=math.inf)
    return installed.app.repository(1, installed.repo.name)


@pytest.mark.parametrize("seed", range(6))
async def test_without_a_diff_the_merge_base_is_the_one_that_git_finds(installed, remote, seed):
    git, chance = installed.repo.git, random.Random(seed)
    base = head = side = installed.repo.tip()
    for step in range(40):
        base, head, side = (
            git.commit(tip, {}, f"{name} {step}", list(dict.fromkeys([tip, *[other] * (chance.random() < 0.1)])))
            for name, tip, other in (("base", base, side), ("head", head, base), ("side", side, side))
        )
    for old, new in (base, head), (head, base), (base, base):
        assert await compare(remote, old, new) == (git.merge_base(old, new), [], True)


async def test_histories_that_never_meet_are_refused(installed, remote):
    with pytest.raises(UserError, match="do not meet"):
        await compare(remote, installed.repo.tip(), installed.repo.git.commit(None, {"a": "b"}, "Unrelated"))
