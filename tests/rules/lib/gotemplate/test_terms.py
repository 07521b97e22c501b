import random

from rules.lib.gotemplate.terms import ANY, PathSet, overlap


def test_a_set_of_paths_agrees_with_each_of_them():
    chance = random.Random(1)
    answers = set()
    for _ in range(2000):
        asked, *paths = (tuple(chance.choices(["a", "b", 0, ANY], k=chance.randrange(5))) for _ in range(3))
        paths = paths[: chance.randrange(3)]
        answers.add(expected := any(overlap(asked, path) for path in paths))
        assert PathSet(paths).overlaps(asked) == expected
    assert answers == {True, False}
