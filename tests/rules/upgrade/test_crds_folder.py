from tests.rules.manifests import GROUP, manifest, text
from tests.rules.upgrade.builders import chart, config_map, crd, hook, job, severities, told

OLD, NEW = crd(GROUP), crd(GROUP, fields=["size", "age"])
CACHE = manifest(f"{GROUP}/v1", "Cache", spec={"size": 1})
AGED = CACHE | {"spec": {"age": 1}}


def test_a_change_that_no_template_needs():
    assert told(chart(CACHE, crds=[NEW]), chart(CACHE, crds=[OLD])) == []


def test_a_new_version_that_a_template_uses():
    new = chart(CACHE | {"apiVersion": f"{GROUP}/v2"}, crds=[crd(GROUP, versions=["v1", "v2"])])

    assert severities(new, chart(CACHE, crds=[OLD])) == ["error"]


def test_a_hook_that_applies_the_crds_comes_in_time_for_a_field():
    applier = hook(job("upgrade-crds"), "pre-upgrade")

    assert told(chart(AGED, applier, crds=[NEW]), chart(CACHE, applier, crds=[OLD])) == []


def test_a_template_that_asks_whether_the_kind_is_served():
    guarded = f'{{{{ if .Capabilities.APIVersions.Has "{GROUP}/v1" }}}}\n{text(CACHE)}{{{{ end }}}}\n'

    assert told(chart(crds=[OLD], templates__cache=guarded), chart(config_map())) == []


def test_a_crd_that_users_had_to_install_themselves():
    assert told(chart(CACHE, crds=[OLD]), chart(CACHE)) == []


def test_a_new_chart():
    assert told(chart(CACHE, crds=[OLD]), {"README.md": ""}) == []


def test_a_crd_that_catches_up_with_its_template():
    assert told(chart(AGED, crds=[NEW]), chart(AGED, crds=[OLD])) == []
    wrong = CACHE | {"spec": {"size": {"in": "words"}}}
    assert told(chart(AGED, crds=[NEW]), chart(wrong, crds=[OLD])) == []
