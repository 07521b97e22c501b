"""A first look at a large repository fits a screen or two."""

from bot.report.folding import MOST_LINES
from bot.report.text import as_text
from tests.harness import review
from tests.samples import on_host_network, with_fixed_uid

FILES = {f"apps/{n}.yaml": with_fixed_uid(f"app-{n}") for n in range(120)}
FILES |= {f"tests/{n}.yaml": on_host_network(f"test-{n}") for n in range(30)}
FILES |= {f"z/{n}.yaml": on_host_network(f"agent-{n}") for n in range(3)}


def test_errors_come_first_repeats_are_folded_and_notices_counted():
    report = review(FILES)
    lines = as_text(report, brief=True).splitlines()
    assert len(lines) <= MOST_LINES
    assert lines[0] == "error security/host-namespaces: 3 findings in 3 files"
    assert lines[4] == "warning security/fixed-uid: 120 findings in 120 files, such as"
    assert lines[-2] == "30 notices: 30 security/host-namespaces"
    assert as_text(report).count("security/fixed-uid") == 120


def test_what_a_change_introduces_is_never_folded():
    assert as_text(review(FILES, {}), brief=True).count("security/fixed-uid") == 120
