"""Listing commits and reading their files."""

import pytest

from bot.errors import UserError
from bot.github.api.cache import ObjectCache
from bot.github.api.errors import Refused
from bot.github.reading import listing
from bot.github.reading.blobs import Blobs
from bot.github.reading.commits import CommitReader, list_tags
from bot.trees.git import CommitTree
from bot.trees.tree import MAX_FILE_BYTES, TOO_LARGE, Unreadable
from tests.fake_github.git import Link, Submodule


def reader(app, repo, sha=None, **options):
    remote = app.repository(repo.installation.id, repo.name)
    return CommitReader(remote, sha or repo.tip(), Blobs(remote, **options))


def operations(github):
    return [call.operation for call in github.calls if not call.operation.startswith("apps/")]


@pytest.mark.parametrize("folders", [3, 150])
@pytest.mark.parametrize("most_entries", [100_000, 8])
async def test_a_listing_equals_gits_own_also_when_github_cuts_it_short(github, app, folders, most_entries):
    files = {f"apps/{index}/base/{name}.yaml": f"{index}{name}" for index in range(folders) for name in "ab"}
    files |= {"apps/0/link": Link("base/a.yaml"), "apps/1/module": Submodule("1" * 40), "{odd} #name?.yaml": ""}
    repo = github.create_repository("acme/big", files)
    github.most_tree_entries = most_entries
    assert await reader(app, repo).entries() == CommitTree(repo.git.repo.path, repo.tip()).entries()
    assert len(operations(github)) <= 10


@pytest.mark.parametrize("folders", [30, 60])
@pytest.mark.parametrize(("limit", "what"), [("MAX_FILES", "files"), ("MAX_PATH_CHARACTERS", "characters")])
async def test_a_repository_past_a_limit_is_refused(github, app, monkeypatch, limit, what, folders):
    monkeypatch.setattr(listing, limit, 50)
    repo = github.create_repository("acme/big", {f"{a}/{b}/f": "" for a in range(2) for b in range(folders)})
    github.most_tree_entries = 8
    with pytest.raises(UserError, match=f"more {what} than the limit"):
        await reader(app, repo).entries()


async def test_every_kind_of_file_is_read_byte_for_byte(github, app):
    awkward = {"latin1": b"caf\xe9\n", "binary": b"\0\1\2", "large": b"x" * 600_000}
    files = awkward | {"empty": b"", "bom": b"\xef\xbb\xbfa: 1\r\n", "emoji": "🙂".encode(), "word": b'"RATE_LIMITED"'}
    assert await reader(app, github.create_repository("acme/r", files)).read(files) == files
    assert operations(github) == ["git/get-tree", "graphql", *["git/get-blob"] * len(awkward)]


@pytest.mark.parametrize(("count", "size", "batches"), [(250, 1, 3), (12, 400_000, 3)])
async def test_batches_are_bounded_by_count_and_by_bytes(github, app, count, size, batches):
    files = {str(index): b"%d" % index + b"x" * size for index in range(count)}
    assert await reader(app, github.create_repository("acme/r", files)).read(files) == files
    assert operations(github).count("graphql") == batches


async def test_a_file_past_a_limit_is_not_fetched(github, app):
    repo = github.create_repository("acme/r", {"huge": b"x" * (MAX_FILE_BYTES + 1), "a": "a" * 60, "b": "b" * 60})
    contents = await reader(app, repo, budget=100).read(["huge", "a", "b"])
    assert (contents["huge"], contents["a"], type(contents["b"])) == (TOO_LARGE, b"a" * 60, Unreadable)
    assert operations(github) == ["git/get-tree", "graphql"]


async def test_the_cache_saves_calls_and_never_crosses_installations(github, app):
    repo = github.create_repository("acme/private", {"secret": "text"})
    await reader(app, repo).read(["secret"])
    await reader(app, repo).read(["secret"])
    assert operations(github) == ["git/get-tree", "graphql"]

    remote = app.repository(github.install().id, repo.name)
    with pytest.raises(Refused, match="404"):
        await CommitReader(remote, repo.tip(), Blobs(remote)).entries()
    with pytest.raises(Refused, match="404"):
        await Blobs(remote).read((await reader(app, repo).files()).values())


def test_the_cache_drops_the_oldest_and_takes_nothing_too_large():
    cache = ObjectCache(max_bytes=10_000)
    for key, size in [("a", 4000), ("b", 4000), ("c", 4000), ("d", 20_000)]:
        cache.put(1, key, key, size)
    assert [cache.get(1, key) for key in "abcd"] == [None, "b", "c", None]


async def test_a_release_is_found_behind_pages_of_other_tags(github, app):
    repo = github.create_repository("acme/r", {"a": "released"})
    remote = app.repository(1, repo.name)
    assert await list_tags(remote, Blobs(remote)) == []
    repo.tag("v1.0.0", annotated=True)
    repo.commit({"a": "unreleased"})
    for index in range(120):
        repo.tag(f"v1.1.0-rc.{index}")
    tag, commit = (await list_tags(remote, Blobs(remote)))[-1]
    assert (tag, await commit.read(["a"])) == ("v1.0.0", {"a": b"released"})
