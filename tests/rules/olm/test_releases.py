import pytest

from bot.config import Config
from bot.review import pipeline
from bot.trees.memory import MemoryTree
from tests.harness import as_bytes, fixed, review
from tests.rules.manifests import CSV_PATH, found, project
from tests.rules.olm.builders import line_of, name, release, shelved

LAST = release("1.1.0", "1.0.0", default="stable")
SPANNING = release("1.1.0", span=">=1.0.0 <1.1.0")
SHELF = {"operators/cache/ci.yaml": "updateGraph: replaces-mode\n", **shelved("1.0.0"), **shelved("1.1.0", "1.0.0")}


@pytest.mark.parametrize(
    ("base", "head", "line", "mended"),
    [
        (LAST, release("1.2.0", "1.0.0"), "replaces: cache.v1.0.0", "replaces: cache.v1.1.0"),
        (LAST, release("1.2.0", "1.2.0"), "replaces: cache.v1.2.0", "replaces: cache.v1.1.0"),
        (LAST, release("1.2.0", replaces="cache.1.1.0"), "replaces: cache.1.1.0", "replaces: cache.v1.1.0"),
        (LAST, release("1.2.0"), "name: cache.v1.2.0", "replaces: cache.v1.1.0"),
        (LAST, release("1.2.0", "1.1.0", version="1.1.0"), "version: 1.1.0", 'version: "1.2.0"'),
        (LAST, release("1.2.0", "1.1.0", name=name("1.1.0")), "name: cache.v1.1.0", "name: cache.v1.2.0"),
        (LAST, release("1.2.0", "1.1.0", channels="stabel"), "channels.v1: stabel", "channels.v1: stable"),
        (LAST, release("1.2.0", "1.1.0", default="Stable"), "default.v1: Stable", "default.v1: stable"),
        (SPANNING, release("1.2.0", span=">=1.0.0 <1.1.0"), "<1.1.0'", ">=1.0.0 <1.2.0"),
        (SPANNING, release("1.2.0", span=">=1.0.0 <v1.2.0"), "<v1.2.0'", ">=1.0.0 <1.2.0"),
        (SHELF, SHELF | shelved("1.2.0", "1.0.0"), "replaces: cache.v1.0.0", "replaces: cache.v1.1.0"),
        (SHELF, SHELF | shelved("1.2.0"), "name: cache.v1.2.0", "replaces: cache.v1.1.0"),
        (SHELF, SHELF | shelved("1.2.0", "1.1.0", default="stabl"), "default.v1: stabl", "default.v1: stable"),
    ],
)
def test_one_mistake_is_one_comment_on_its_line(base, head, line, mended):
    [finding] = found("olm/", head, base)
    patched = fixed(head, finding, "unsafe")

    assert line_of(head, finding).endswith(line)
    assert mended in patched[finding.location.path]
    assert found("olm/", patched, base) == []


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (LAST, release("1.2.0", "1.1.0")),
        (LAST, release("1.2.0", "1.1.3")),
        (LAST, release("1.2.0", "1.0.0", skips=[name("1.1.0")])),
        (LAST, release("1.2.0", span="<1.2.0")),
        (LAST, release("0.0.1")),
        (release("0.0.1"), release("0.0.1", "0.0.1")),
        (LAST, release("1.2.0", "1.1.0", channels="candidate", default="stable")),
        (LAST, release("2.0.0", channels="stable-v2")),
        (LAST, release("1.2.0", replaces="${PREVIOUS}")),
        (release("1.2.0-dev", "1.1.0"), release("1.2.0", "1.1.0")),
        (release("1.1.0"), release("1.2.0")),
        (SPANNING, release("2.0.0", span=">=1.5.0 <2.0.0")),
        (SHELF, SHELF | shelved("1.2.0", "1.1.0")),
        (SHELF, SHELF | shelved("1.2.0", "1.1.5")),
        (SHELF, SHELF | shelved("1.2.0", span="<1.2.0")),
        (SHELF, SHELF | shelved("2.0.0", channels="fast", default="stable")),
        (SHELF, SHELF | shelved("1.2.0") | {"operators/cache/ci.yaml": "updateGraph: semver-mode\n"}),
        (SHELF, SHELF | shelved("1.2.0") | {"operators/cache/ci.yaml": "fbc: {enabled: true}\n"}),
        (SHELF, SHELF | shelved("1.1.0", "1.0.0", label="v4.10-v4.12") | shelved("1.2.0", label="v4.13")),
    ],
)
def test_accepts(base, head):
    assert found("olm/", head, base) == []


@pytest.mark.parametrize(("after", "count"), [("1.0.0", 0), ("0.9.0", 1)])
@pytest.mark.parametrize("draft", [release("1.1.0", "1.0.0"), release("0.0.1")])
def test_the_tags_tell_which_release_users_have(draft, after, count):
    report = review(release("1.2.0", after), draft, release=release("1.0.0", "0.9.0"))

    assert sum(finding.rule == "olm/upgrade-graph" for finding in report.findings) == count


@pytest.mark.parametrize(
    ("edges", "is_regenerated"), [({"after": "1.0.0"}, True), ({"span": "<v1.2.0"}, True), ({"span": "<v1.2.0"}, False)]
)
def test_what_make_bundle_copies_is_told_in_its_source(edges, is_regenerated):
    source = "config/manifests/bases/cache.clusterserviceversion.yaml"
    base = project() | LAST
    stub = release("0.0.0", install={"strategy": ""}, **edges)[CSV_PATH]
    head = base | {source: stub} | (release("1.2.0", **edges) if is_regenerated else {})
    [comment] = [each for each in review(head, base).comments if each.lead.rule == "olm/upgrade-graph"]

    assert (comment.lead.location.path, len(comment.copies)) == (source, is_regenerated)
    assert fixed(head, comment.lead, "unsafe")[source] != stub


@pytest.mark.parametrize(("default", "count"), [("fast", 1), ("stable-1.3", 0)])
def test_the_default_channel_moves_and_the_bundle_does_not(default, count):
    assert len(found("olm/", release("1.2.0", "1.1.0", default=default), LAST)) == count


def test_a_backport_that_nothing_follows_is_told_on_itself():
    [finding] = found("olm/", SHELF | shelved("1.0.1", "1.0.0"), SHELF)

    assert "/1.0.1/" in finding.location.path


def test_deleting_a_release_strands_the_one_before():
    base = SHELF | shelved("1.2.0", "1.1.0")
    [finding] = found("olm/", {path: content for path, content in base.items() if "/1.1.0/" not in path}, base)

    assert "users of `cache.v1.0.0`" in finding.message


def test_a_copied_folder_repeats_a_name():
    [finding] = found("olm/", SHELF | release("1.1.0", "1.0.0", folder="operators/cache/1.2.0"), SHELF)

    assert (finding.severity, finding.error) == ("error", 'duplicate bundle "cache.v1.1.0"')


def test_what_is_read_does_not_grow_with_the_catalog():
    def files_read(releases):
        read = set()

        class Counted(MemoryTree):
            def read(self, paths):
                read.update(paths)
                return super().read(paths)

        base = {}
        for minor in range(1, releases):
            base |= shelved(f"1.{minor}.0", f"1.{minor - 1}.0") | release("1.0.0", folder=f"operators/o{minor}/1.0.0")
        head = base | shelved(f"1.{releases}.0", "1.1.0")
        report = pipeline.review(
            Counted(as_bytes(base)), Counted(as_bytes(head)), Config(), selects=lambda id: "olm" in id
        )
        assert len(report.findings) == 1
        return len(read)

    assert files_read(20) == files_read(60)


def test_a_range_does_not_cross_packages():
    head = release("1.2.0", span=">=1.0.0 <1.2.0")
    path = "bundle/metadata/annotations.yaml"
    head[path] = head[path].replace("package.v1: cache", "package.v1: cache-operator")
    [finding] = found("olm/", head, SPANNING)

    assert line_of(head, finding).endswith("package.v1: cache-operator")


def test_a_range_under_a_key_in_the_wrong_case_is_one_fault():
    head = release("1.2.0", span=">=1.0.0 <1.2.0")
    head[CSV_PATH] = head[CSV_PATH].replace("skipRange", "skiprange")

    assert [finding.rule for finding in review(head, SPANNING).findings] == ["bundle/invalid"]


@pytest.mark.parametrize("version", ["v1.2.0", "1.2"])
def test_a_version_that_only_the_catalog_refuses(version):
    head = release("1.2.0", "1.1.0", version=version)
    [finding] = found("olm/", head, LAST)

    assert "a catalog with this bundle is refused" in finding.message
    assert found("olm/", fixed(head, finding), LAST) == []
    assert found("olm/", release("1.3.0", "1.2.0", version="v1.3.0"), head) == []


@pytest.mark.parametrize(
    ("version", "replaced", "line"),
    [("0.2.0", "1.1.0", "version: 0.2.0"), ("1.2.0", "1.10.0", "replaces: cache.v1.10.0")],
)
def test_a_downgrade_is_told_on_the_line_that_does_not_fit_the_last_release(version, replaced, line):
    head = release(version, replaced)
    [finding] = found("olm/", head, LAST)

    assert line_of(head, finding).endswith(line)


def test_a_range_that_downgrades():
    head = release("0.2.0", span=">=1.0.0 <1.2.0")
    [finding] = found("olm/", head, SPANNING)

    assert line_of(head, finding).endswith("version: 0.2.0")
    assert found("olm/", release("1.0.1", span=">=1.0.0 <1.0.1"), SPANNING) == []


def test_a_package_that_leaves_its_previews_behind_is_warned_once():
    first = shelved("1.0.0") | shelved("1.1.0-rc1", "1.0.0")
    second = first | shelved("1.1.0-rc2", "1.0.0")

    assert [it.severity for it in found("olm/", second, first)] == ["warning"]
    assert [it.severity for it in found("olm/", second | shelved("1.1.0", "1.0.0"), second)] == ["notice"]


def test_a_range_that_is_written_as_wrongly_as_the_last_is_no_news():
    shelf = SHELF | shelved("1.1.0", "1.0.0", span="<v1.1.0")

    assert found("olm/", shelf | shelved("1.2.0", "1.1.0", span="<v1.2.0"), shelf) == []
