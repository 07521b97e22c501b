from itertools import product

import pytest

from bot.config import Config, ConfigError, parse_config
from bot.config.settings import matcher
from rules.engine.settings import Settings


@pytest.mark.parametrize("content", [b"", b"# nothing yet\n", b"\xef\xbb\xbf---\r\nignore:\r\nrules:\r\n"])
def test_an_empty_file_gives_the_defaults(content):
    assert parse_config(content) == Config()
    assert Config().settings("a.yaml") == Settings()


def test_an_unquoted_version_keeps_its_zero():
    settings = parse_config(b"kubernetes: 1.30  # ours\nminKubernetes: v1.28.3\n").settings("a.yaml")
    assert (settings.kubernetes, settings.min_kubernetes) == ((1, 30), (1, 28))


@pytest.mark.parametrize("off", ["off", '"off"', "false"])
@pytest.mark.parametrize("name", ["rbac/wildcard", "rbac", "rbac/", "rbac/*"])
def test_a_rule_or_its_family_can_be_switched_off(name, off):
    config = parse_config(f"rules:\n  {name}: {off}\n".encode())
    assert config.severity("rbac/wildcard", "warning", "a.yaml") is None
    assert config.severity("yaml/invalid", "error", "a.yaml") == "error"


@pytest.mark.parametrize("config", [Config(), Config().for_tree(["go.mod"])], ids=["any", "a program"])
def test_the_default_paths_match_as_they_do_in_a_gitignore_file(config):
    kinds = {"vendored": config.vendor_paths, "test": config.test_paths, "example": config.example_paths}
    names = ["vendor", "vendors", "my-examples", "samples", "example", "docs", "test", "tests", "e2e-a", "pkg", "a"]
    names += ["templates", "fixtures", "a.snap.yaml"]
    for path in ("/".join(parts) for depth in (1, 2, 3) for parts in product(names, repeat=depth)):
        expected = next((kind for kind, patterns in kinds.items() if matcher(patterns)(path)), "installed")
        assert config.standing(path) == expected, path


def test_a_later_override_wins():
    config = parse_config(b"overrides:\n- {paths: [a/], podSecurity: none}\n- {paths: [a/b/], podSecurity: baseline}\n")
    assert [config.settings(path).pod_security for path in ("x", "a/x", "a/b/x")] == ["restricted", "none", "baseline"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("render: true\npodsecurity: none", "2: unknown key `podsecurity`; did you mean `podSecurity`?"),
        ("crd:\n  basline: base", "2: unknown key `basline`; did you mean `baseline`?"),
        ("crd:\n  zzz: 1", "2: unknown key `zzz`; the keys here are baseline"),
        ("rules:\n  rbac/wildcards: off", "2: unknown rule `rbac/wildcards`; did you mean `rbac/wildcard`?"),
        ("failOn: warn", "1: `failOn` must be one of error, never, warning; did you mean `warning`?"),
        ("openshift: 1", "1: `openshift` must be one of auto, false, true"),
        ("openshift: 'true'", "1: `openshift` must be one of auto, false, true, without quotes"),
        ("ignore: vendor", "1: `ignore` must be a list"),
        ("ignore:\n- a\n- '!'", "3: `!` is not a valid gitignore pattern"),
        ("render: sometimes", "1: `render` must be `true` or `false`"),
        ("kubernetes: latest", '1: `kubernetes` must be a version such as "1.34"'),
        ("kubernetes: '1.28'\nminKubernetes: '1.30'", "2: `minKubernetes` is newer than `kubernetes`, which is 1.28"),
        ("overrides:\n- podSecurity: none", "2: `overrides[0]` needs `paths`"),
        ("render: true\nrender: false", "2: `render` is set twice"),
        ("- a", "1: the file must be a mapping"),
        ("a: b\n\tc: d", "2: not valid YAML: found a tab character that violates indentation"),
        ("#" * 70_000, "1: larger than the limit of 64 KB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_explained_on_its_line(content, message):
    with pytest.raises(ConfigError) as raised:
        parse_config(content.encode(), "c.yml")
    assert str(raised.value) == f"c.yml:{message}"
