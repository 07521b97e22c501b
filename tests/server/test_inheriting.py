"""A repository changes one key of its organisation's configuration."""

import json

from bot.config import CONFIG_PATH
from bot.config.inheriting import laid_over
from tests.server.pulls import BASE, CHANGE, until_checked


async def test_the_organisations_keys_hold_where_the_repository_inherits(github, server):
    installation = github.install()
    organisation = github.create_repository("acme/.github", {CONFIG_PATH: "openshift: true\n"}, installation)

    async def verdict(name, config):
        pull = github.create_repository(f"acme/{name}", BASE | {CONFIG_PATH: config}, installation).open_pull(CHANGE)
        await github.deliver()
        await until_checked(pull)
        return pull.check_runs[-1]

    assert (await verdict("replaces", "render: false\n")).conclusion == "neutral"
    assert (await verdict("inherits", "inherit: true\nrender: false\n")).conclusion == "failure"
    assert (await verdict("changes", "inherit: true\nopenshift: false\n")).conclusion == "success"
    organisation.commit({CONFIG_PATH: "openshift: true\nfailon: never\n"})
    assert f"acme/.github:{CONFIG_PATH}:2" in (await verdict("mistaken", "inherit: true\n")).summary


def test_mappings_are_merged_and_lists_replaced():
    inherited = b"ignore: [a/]\nkubernetes: 1.30\nrules: {rbac/wildcard: off, security/seccomp: error, api: off}\n"
    own = b"\xef\xbb\xbfinherit: true\r\nignore: [b/]\r\nrules: {security: notice, api: error}"
    assert json.loads(laid_over(own, "own", inherited, "inherited")) == {
        "inherit": True,
        "ignore": ["b/"],
        "kubernetes": "1.30",
        "rules": {"rbac/wildcard": "off", "security": "notice", "api": "error"},
    }
