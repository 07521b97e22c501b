"""Waits for conditions, so that no test depends on how fast the machine is."""

import asyncio
import inspect

import psutil

PATIENCE = 90


async def until(condition, seconds=PATIENCE):
    """The first true value of `condition`, which may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if inspect.isawaitable(value):
                value = await value
            if value:
                return value
            await asyncio.sleep(0.02)


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
