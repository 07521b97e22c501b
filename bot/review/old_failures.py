"""Tells the builds that failed before too, and that keep nothing of the change from being reviewed."""

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Failure, Unit
from rules.lib.kube.kustomization import feeds_bundle, is_kustomization


def hides_nothing(unit: Unit, failure: Failure, new: Snapshot) -> bool:
    excuses = _only_lacks_a_file, _is_in_an_old_example, _has_a_sound_sibling
    return unit.kind == "kustomization" and any(excuse(unit, failure, new) for excuse in excuses)


def _only_lacks_a_file(unit: Unit, failure: Failure, new: Snapshot) -> bool:
    """It was built without a file that it lacked before too, or without the base that only `make bundle` writes."""
    old = new.change.previous_unit(unit)
    is_rewired = any(is_kustomization(path) for path in unit.inputs if path in new.touched)
    is_old = old is not None and old.failure == failure and old.inputs == unit.inputs and not is_rewired
    is_scaffold = feeds_bundle(unit.path) and ".clusterserviceversion.yaml' : lstat " in failure.error
    return unit.is_built and (is_old or is_scaffold)


def _is_in_an_old_example(unit: Unit, failure: Failure, new: Snapshot) -> bool:
    """Samples that never built together, as they share a name, are still read one by one."""
    old = new.change.previous_unit(unit)
    is_example = new.settings(failure.location.path).standing == "example"
    return is_example and old is not None and old.failure is not None


def _has_a_sound_sibling(unit: Unit, failure: Failure, new: Snapshot) -> bool:
    """An overlay that has long been broken, over files that another one builds."""
    old = new.change.previous_unit(unit)
    built = {path for it in new.units if it.is_built and not it.failure for path in it.inputs}
    is_old = old is not None and old.failure is not None and old.failure.error == failure.error
    return is_old and unit.inputs.intersection(new.touched) <= built
