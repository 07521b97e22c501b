"""A chart's values while some are being changed."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from bot.render.helm.invention.model import canonical
from rules.engine.invented import Setting, SettingKind
from rules.lib.gotemplate.terms import ANY, Path
from rules.lib.yaml.fields import dig


class State(NamedTuple):
    values: dict[str, Any]
    settings: tuple[Setting, ...] = ()

    def at(self, path: Path) -> Any:
        """The first item stands for any."""
        value: Any = self.values
        path = canonical(path)
        for index, step in enumerate(path):
            if step == ANY:
                items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
                value = next((it for it in items if index + 1 == len(path) or not is_plain(it)), None)
            else:
                value = dig(value, step)
        return value

    def has(self, kind: SettingKind, value: Any = None) -> bool:
        return Setting(kind, (), value) in self.settings

    @property
    def minor(self) -> int | None:
        """That of Kubernetes, where it is not the target's."""
        return next((each.value for each in self.settings if each.kind == "minor"), None)

    def differs_from(self, other: "State") -> bool:
        """Whether helm is run in another way. A setting may only repeat what is there."""
        own, theirs = ([each for each in it.settings if not each.path] for it in (self, other))
        return own != theirs or self.values != other.values

    def with_(self, setting: Setting) -> "State":
        if setting in self.settings:
            return self
        values = _put(self.values, setting.path, setting.value) if setting.path else self.values
        return State(values, (*self.settings, setting))

    def with_all(self, settings: Iterable[Setting]) -> "State":
        return reduce(State.with_, settings, self)

    def replacing(self, values: Mapping[Path, Any]) -> "State":
        """With other values for some of its settings."""
        settings = (each._replace(value=values.get(each.path, each.value)) for each in self.settings)
        return State(self.values).with_all(settings)


def is_plain(value: Any) -> bool:
    """A word or number, which has no fields. A computed key may seem to lead below it."""
    return bool(value) and not isinstance(value, dict | list)


def difference(old: Any, new: Any) -> Any:
    """The values that turn one into the other. Helm merges mappings, and replaces all else."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = (key for key in new if key not in old or (new[key] is not old[key] and new[key] != old[key]))
    return {key: difference(old.get(key), new[key]) for key in changed}


def _put(holder: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if is_plain(holder):
        return holder
    if isinstance(holder, list) and (step == ANY or isinstance(step, int)):
        return [_put(item, rest, value) if step in (ANY, index) else item for index, item in enumerate(holder)]
    holder = holder if isinstance(holder, dict) else {}
    return holder | {key: _put(holder.get(key), rest, value) for key in (holder if step == ANY else [step])}
