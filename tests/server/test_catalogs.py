"""Pull requests to a catalog's repository."""

from tests.rules.manifests import text
from tests.rules.olm.builders import blobs, entry, release, shelved


async def test_the_calls_follow_the_change_and_not_the_catalog(github, server):
    calls = []
    for releases in 30, 120:
        base = {"operators/cache/ci.yaml": "updateGraph: replaces-mode\n"}
        for minor in range(1, releases):
            base |= shelved(f"1.{minor}.0", f"1.{minor - 1}.0") | release("1.0.0", folder=f"operators/o{minor}/1.0.0")
            base[f"catalogs/o{minor}/catalog.yaml"] = text(*blobs(entry(f"1.{minor}.0")))
        forked = text(*blobs(entry("1.0.0"), entry("1.1.0")))
        change = shelved(f"1.{releases}.0", "1.1.0") | {"catalogs/cache/catalog.yaml": forked}
        before = len(github.calls)
        pull = github.create_repository(f"acme/catalog-{releases}", base).open_pull(change)
        await github.deliver()
        await server.until_done(len(calls) + 1)
        calls.append(len(github.calls) - before)

        assert ["olm/upgrade-graph" in comment.body for comment in pull.comments] == [True, True]
    assert calls[1] <= calls[0]
