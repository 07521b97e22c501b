import pytest

from bot.review import introduced
from rules.engine.registry import all_rules, rules_for
from tests.apiserver import running_apiserver


@pytest.fixture(scope="session")
def apiserver():
    with running_apiserver() as server:
        yield server


@pytest.fixture(autouse=True)
def rules_left_out_would_find_nothing(monkeypatch):
    """Holds each rule's `reads` against every review that any test makes."""

    def checked(*snapshots):
        chosen = rules_for(*snapshots)
        left_out = [rule for rule in all_rules().values() if rule not in chosen]
        assert [rule.id for rule in left_out if any(rule.check(snapshots[0]))] == []
        return chosen

    monkeypatch.setattr(introduced, "rules_for", checked)
