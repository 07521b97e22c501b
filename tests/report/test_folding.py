"""A first look at a large repository fits a screen or two."""

from bot.report.folding import COLUMNS, MOST_ROWS
from bot.report.text import as_text
from bot.review.result import Comment, Report
from rules.lib.yaml.text import Location
from tests.harness import review
from tests.samples import on_host_network, with_fixed_uid

FILES = {f"apps/{n}.yaml": with_fixed_uid(f"app-{n}") for n in range(120)}
FILES |= {f"tests/{n}.yaml": on_host_network(f"test-{n}") for n in range(30)}
FILES |= {f"z/{n}.yaml": on_host_network(f"agent-{n}") for n in range(3)}


def test_errors_come_first_repeats_are_folded_and_notices_counted():
    report = review(FILES)
    lines = as_text(report, brief=True).splitlines()
    assert len(lines) == 12
    assert lines[0] == "error security/host-namespaces: 3 findings in 3 files"
    assert lines[4] == "warning security/fixed-uid: 120 findings in 120 files, such as"
    assert lines[-2] == "30 notices: 30 security/host-namespaces"
    assert as_text(report).count("security/fixed-uid") == 120


def test_long_lines_count_as_they_wrap_and_errors_get_the_room():
    first = review({"a.yaml": on_host_network("a")}).findings[0]
    findings = [
        first._replace(rule=f"family/rule-{rule}", severity=severity, location=Location(f"{file}.yaml", line, line))
        for rule, severity in enumerate(["error"] * 8 + ["warning"] * 8)
        for file in ("a" * 100, "b" * 100, "c" * 100, "d" * 100)
        for line in (1, 2)
    ]
    lines = as_text(Report(tuple(Comment((it,)) for it in findings)), brief=True).splitlines()
    assert MOST_ROWS - 5 < sum(-(-len(line) // COLUMNS) for line in lines) <= MOST_ROWS
    assert [line[2] for line in lines[1:3]] == ["a", "b"]
    assert [line.startswith("warning") for line in lines[-17:-1]] == [True, False] * 8


def test_what_a_change_introduces_is_never_folded():
    assert as_text(review(FILES, {}), brief=True).count("security/fixed-uid") == 120
