from bot.render.helm.capabilities import built_in_kinds
from rules.lib.apiserver.builtin.catalogue import newest_run


def test_the_targets_kinds_are_those_that_the_api_server_serves(apiserver):
    groups = apiserver.request("GET", "/apis").body["groups"]
    versions = [each["groupVersion"] for group in groups for each in group["versions"]]
    served = {
        (version, resource["kind"])
        for version in ["v1", *versions]
        for resource in apiserver.request("GET", "/api/v1" if version == "v1" else f"/apis/{version}").body["resources"]
        if "/" not in resource["name"]
    }
    expected = set(built_in_kinds(newest_run()))
    # Other tests install CRDs in the same server.
    built_in_groups = {version.rpartition("/")[0] for version, _ in expected}
    assert {name for name in served if name[0].rpartition("/")[0] in built_in_groups} == expected
