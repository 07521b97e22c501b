import hashlib
import random
import tracemalloc

import pytest

from bot.github.reading.blobs import Blobs
from bot.github.reading.commits import CommitReader
from bot.github.reading.packed import Blob, Listing


def some_files(count):
    chance = random.Random(count)
    paths = ("/".join(chance.choices(["a", "a-b", "ab", "é", "z.yaml"], k=chance.randint(1, 7))) for _ in range(count))
    return {path: Blob(hashlib.sha1(path.encode()).hexdigest(), len(path), "é" in path) for path in paths}


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_a_listing_answers_as_a_dict_does(count):
    files = some_files(count)
    listing = Listing(sorted(files.items()))
    assert (dict(listing), list(listing), len(listing)) == (files, sorted(files), len(files))
    assert not any(path in listing for path in ("", "a/", "b", "ü"))
    for prefix in "", "a/", "a-b/ab/", "é/", "none/", "ü":
        assert list(listing.under(prefix)) == sorted(item for item in files.items() if item[0].startswith(prefix))


def test_a_listing_is_small_and_knows_its_size():
    files = some_files(20_000)
    tracemalloc.start()
    listing = Listing(sorted(files.items()))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert listing.bytes_held < 50 * len(files)
    assert held < 2 * listing.bytes_held


async def test_what_a_review_has_read_is_not_kept_in_memory(github, app):
    remote = app.repository(1, github.create_repository("acme/r", {"a": "b"}).name)
    reader = CommitReader(remote, "main", Blobs(remote))
    await reader.files()
    tracemalloc.start()
    for number in range(20):
        reader = await reader.with_file(str(number), bytes([number]) * 1_000_000)
    contents = await reader.read([str(number) for number in range(20)])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2_000_000
    assert [set(content) for content in contents.values()] == [{number} for number in range(20)]
