import json

import pytest

from tests.harness import fixed, review
from tests.rules.manifests import found, manifest, text
from tests.rules.olm.builders import CATALOG, blobs, bundle_blob, catalog, channel, entry, line_of, package

SOUND = entry("1.0.0"), entry("1.1.0", "1.0.0")
FORKED = *SOUND, entry("1.2.0", "1.0.0")


def deprecation(schema, name, message="Gone."):
    reference = {"schema": schema, "name": name}
    return {"schema": "olm.deprecations", "package": "cache", "entries": [{"reference": reference, "message": message}]}


@pytest.mark.parametrize(
    ("objects", "error", "line"),
    [
        (blobs(*FORKED), "multiple channel heads found in graph: cache.v1.1.0, cache.v1.2.0", "replaces: cache.v1.0.0"),
        (blobs(*SOUND, entry("1.2.0", skipRange="<1.2.0")), "multiple channel heads", "- name: cache.v1.2.0"),
        (blobs(*SOUND, entry("1.0.1", "1.0.0")), "multiple channel heads", "- name: cache.v1.0.1"),
        (blobs(entry("1.0.0", "1.1.0"), SOUND[1]), "no channel head", "replaces: cache.v1.1.0"),
        (blobs(entry("1.0.0", "1.1.0"), SOUND[1], entry("1.2.0", "1.1.0")), "cycle", "replaces: cache.v1.1.0"),
        (blobs(*SOUND, entry("1.2.0", None, "1.1.0")), "stranded bundles: cache.v1.0.0", "skips:"),
        (blobs(*SOUND, SOUND[1]), "duplicate entry", "- name: cache.v1.1.0"),
        (blobs(*SOUND, entry("1.2.0", "1.1.0", skipRange="<v1.2.0")), "invalid skipRange", "skipRange: <v1.2.0"),
        (blobs(*SOUND)[:-1], "no olm.bundle blobs found", "- name: cache.v1.1.0"),
        ([*blobs(*SOUND), bundle_blob("1.2.0")], "not found in any channel", "name: cache.v1.2.0"),
        ([*blobs(*SOUND), bundle_blob("1.1.0")], "duplicate bundle", "name: cache.v1.1.0"),
        ([*blobs(*SOUND)[:-1], bundle_blob("1.1.0", version="1.0.0")], "duplicate versions", "version: 1.0.0"),
        ([*blobs(*SOUND)[:-1], bundle_blob("1.1.0", version="v1.1.0")], "error parsing bundle", "version: v1.1.0"),
        ([*blobs(*SOUND)[:-1], bundle_blob("1.1.0", packageName="db")], "does not match", "packageName: db"),
        ([*blobs(*SOUND)[:-1], {**bundle_blob("1.1.0"), "package": "cash"}], "unknown package", "package: cash"),
        ([package("fast"), *blobs(*SOUND)[1:]], 'invalid channel "fast"', "defaultChannel: fast"),
        ([*blobs(*SOUND), channel(called="fast")], "at least one bundle", "name: fast"),
        ([*blobs(*SOUND), deprecation("olm.channel", "fast")], "channel not found", "name: fast"),
    ],
)
def test_one_mistake_is_one_comment_on_its_line(objects, error, line):
    head = catalog(*objects)
    [comment] = review(head, catalog(*blobs(*SOUND))).comments

    assert (comment.lead.rule, comment.lead.severity) == ("olm/upgrade-graph", "error")
    assert error in comment.lead.error
    assert line_of(head, comment.lead) == line


@pytest.mark.parametrize(
    "objects",
    [
        blobs(entry("1.0.0", "0.9.0"), SOUND[1]),
        blobs(*SOUND, entry("1.2.0", "1.0.0", "1.1.0")),
        blobs(SOUND[1]),
        [*blobs(*SOUND), deprecation("olm.bundle", "cache.v1.0.0")],
        [package(), channel(*SOUND, {"name": "${NAME}"})],
        [package(), channel(*SOUND, entry("1.2.0", "1.1.0"))],
    ],
)
def test_accepts(objects):
    report = review(catalog(*objects), catalog(*blobs(*SOUND)))

    assert not report.findings
    assert not report.skipped


def test_an_old_fault_is_not_told_again():
    assert found("olm/", catalog(*blobs(*FORKED, entry("1.3.0", "1.2.0"))), catalog(*blobs(*FORKED))) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_json_objects_in_a_row_are_read_and_patched(newline):
    path = "catalog/cache/index.json"
    head = {path: "".join(json.dumps(each, indent=2) + "\n" for each in blobs(*FORKED)).replace("\n", newline)}
    report = review(head)
    [finding] = report.findings

    assert (line_of(head, finding), report.skipped) == ('"replaces": "cache.v1.0.0"', ())
    assert not review(fixed(head, finding, "unsafe")).findings


def test_a_catalog_that_does_not_parse():
    [finding] = review({"catalog/index.json": json.dumps(package()) + '\n{"schema": }\n'}).findings

    assert (finding.rule, finding.location.line) == ("olm/upgrade-graph", 2)


def test_a_package_in_several_files_loses_one():
    first, stable, *bundles = blobs(*SOUND)
    base = {"catalog/cache/package.yaml": text(first), "catalog/cache/channels/stable.yaml": text(stable)}
    base |= {f"catalog/cache/bundles/{each['name']}.yaml": text(each) for each in bundles}
    head = {path: content for path, content in base.items() if "1.1.0" not in path}

    assert found("olm/", base) == []
    assert [it.location.path for it in found("olm/", head, base)] == ["catalog/cache/channels/stable.yaml"]


def test_a_deleted_template_is_no_part_of_the_catalog_beside_it():
    head = catalog(*blobs(*FORKED))
    template = text({"schema": "olm.template.basic", "entries": [package(), channel(*SOUND)]})

    assert found("olm/", head, head | {"catalog/cache/basic.yaml": template}) == []


def test_catalogs_side_by_side_are_not_one():
    assert found("olm/", {f"cache/4.{minor}.yaml": text(*blobs(*SOUND)) for minor in (17, 18)}) == []


def test_a_template_and_its_catalogs_get_one_comment():
    entries = [package(), channel(*FORKED), {"schema": "olm.bundle", "image": "example.com/cache:1"}]
    head = {f"catalogs/v4.{minor}/cache/catalog.yaml": text(*blobs(*FORKED)) for minor in (17, 18)}
    head["operators/cache/basic.yaml"] = text({"schema": "olm.template.basic", "entries": entries})
    [comment] = review(head).comments

    assert (comment.lead.location.path, len(comment.copies)) == ("operators/cache/basic.yaml", 2)


@pytest.mark.parametrize(
    ("fields", "errors"),
    [
        ({"Stable": {"Bundles": [{"Image": "a"}]}, "fast": {"bundles": [{"image": "a"}]}}, []),
        ({"Stable": {"Bundles": [{"Image": "a"}, {"Image": "a"}]}}, ["duplicate bundle name"]),
        ({"Beta": {}}, ['unknown field "Beta"']),
        ({"DefaultChannelTypePreference": "major"}, ["schema attribute mismatch"]),
    ],
)
def test_semver_templates(fields, errors):
    assert [it.error for it in found("olm/", {CATALOG: text({"Schema": "olm.semver", **fields})})] == errors


def test_taking_away_a_release_or_a_channel_is_a_warning():
    base = catalog(*blobs(*SOUND, entry("1.2.0", "1.1.0")), channel(SOUND[0], called="fast"))
    findings = found("olm/", catalog(*blobs(SOUND[0], entry("1.2.0", "1.0.0"))), base)

    assert [it.severity for it in findings] == ["warning", "warning"]
    assert "`fast`" in findings[0].message
    assert "`cache.v1.1.0`" in findings[1].message


def test_a_channel_of_previews_may_go():
    base = catalog(*blobs(*SOUND), channel(entry("1.2.0-nightly"), called="nightly"), bundle_blob("1.2.0-nightly"))

    assert found("olm/", catalog(*blobs(*SOUND)), base) == []


def test_a_manifest_that_holds_a_catalog_is_none():
    assert found("olm/", {CATALOG: text(manifest("v1", "ConfigMap", data={"a": text(*blobs(*FORKED))}))}) == []


@pytest.mark.parametrize(("published", "count"), [(SOUND, 0), ((*SOUND, entry("1.2.0", "1.1.0")), 1), ((), 1)])
def test_a_template_may_lose_a_release_that_no_catalog_had(published, count):
    def files(*entries):
        template = text({"schema": "olm.template.basic", "entries": [package(), channel(*entries)]})
        return {"operators/cache/basic.yaml": template} | (catalog(*blobs(*published)) if published else {})

    assert len(found("olm/", files(*SOUND), files(*SOUND, entry("1.2.0", "1.1.0")))) == count
