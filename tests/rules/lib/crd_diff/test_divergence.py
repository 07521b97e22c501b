from copy import deepcopy
from random import Random

from rules.crd.compare import conversion
from rules.lib.crd_diff.divergence import drifts_no_further
from tests.rules.crd.generate import as_definition, trial_seeds
from tests.rules.lib.crd_diff.mutate import random_change


def with_versions(crd, *specs):
    """The first version is the stored one. Each of `specs` gives the fields of one."""
    crd = deepcopy(crd)
    schemas = ({"openAPIV3Schema": {"type": "object", "properties": spec}} for spec in specs)
    crd["spec"]["versions"] = [
        {"name": f"v{index}", "served": True, "storage": not index, "schema": schema}
        for index, schema in enumerate(schemas)
    ]
    return as_definition(crd)


def test_the_shortcut_hides_no_new_difference(monkeypatch):
    monkeypatch.setattr(conversion, "drifts_no_further", lambda old, new: False)
    taken = reported = 0
    for seed in trial_seeds(150):
        random = Random(seed)
        crds = random_change(random)
        choices = [as_definition(crd).storage.schema["properties"]["spec"] for crd in crds]
        specs = [{name: random.choice(choices) for name in random.sample("abc", 2)} for _ in range(2)]
        old = with_versions(crds[0], *specs)
        name, schema = random.choice("abd"), random.choice(choices)
        new = with_versions(crds[0], *(spec | {name: schema} if random.random() < 0.7 else spec for spec in specs))

        breaks = list(conversion.incompatibilities(old, new, lambda definition: False, (), lambda: False))

        assert not (breaks and drifts_no_further(old, new)), seed
        taken += drifts_no_further(old, new)
        reported += bool(breaks)
    assert min(taken, reported) > 15
