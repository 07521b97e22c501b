from rules.lib.memo import Memo


def test_equal_data_has_one_number_only_under_one_name():
    memo, data = Memo(), {"size": 1}
    first = memo.number(data, "a")

    assert memo.number(dict(data), "a") == memo.number(data) == first
    assert len({first, memo.number({"size": 2}, "a"), memo.number(dict(data), "b"), memo.number(dict(data))}) == 4


def test_a_result_is_computed_once():
    memo, runs = Memo(), []

    assert [memo.kept("key", lambda: runs.append(1)) for _ in range(2)] == [None, None]
    assert runs == [1]
