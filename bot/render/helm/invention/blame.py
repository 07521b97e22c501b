"""Tells the faults that a template wrote from those that came in with invented values."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any

from bot.render.helm.invention.companions import Companions
from bot.render.helm.invention.made_up import MadeUp
from bot.render.helm.origin import Rendered
from bot.render.helm.outline import Outline
from bot.render.helm.values import last_key
from bot.render.helm.walking import nodes, scalars
from rules.engine.finding import Finding
from rules.engine.invented import Setting
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, dig

_COMPARING = ("upgrade/", "rbac/role-ref-changed")
_ABOUT_THE_KEY = ("object/unknown-field", "security/misplaced-field", "yaml/duplicate-key")
_ABOUT_CONTENT = ("object/", "crd/resource-invalid", "reference/", "rbac/ineffective", "rbac/subject-namespace")
_MAY_CLASH = ("object/invalid", "object/unknown-field")
_HOLD_ANY_TEXT = ("data", "stringData", "annotations", "labels", "matchLabels", "nodeSelector", "parameters")
_NOT_YAML = re.compile("error (unmarshaling JSON|converting YAML)")  # What `fromYaml` makes of a made-up word.
_GRANTING = ("security/", "rbac/")
# What else a switch for a rule's privilege is called.
_ALSO_NAMED = {
    "security/host-ports": ("hostnetwork",),
    "security/run-as-root": ("root",),
    "security/capabilities": ("privileged", "debug"),
    "security/volume-types": ("hostpath",),
    "rbac/privileged-scc": ("scc", "securitycontextconstraint", "openshift"),
    "rbac/wildcard": ("admin", "wildcard", "allresources"),
    "rbac/cluster-admin": ("admin",),
}


class Blame:
    def __init__(
        self, rule: str, finding: Finding, resource: Resource, made_up: MadeUp, before: Resource | None
    ) -> None:
        """`before` is the same object with the same values on the old side, if it was sound."""
        self._before = before
        self._rule, self._finding, self._resource, self._invented = rule, finding, resource, made_up.invented
        self._made_up, self._settings, self._fills = made_up, made_up.settings, made_up.fills
        self._value = dig(resource.data, *finding.field)

    def excuse(self) -> str:
        """Why the chart is not to blame. Empty if it is."""
        rule, resource = self._rule, self._resource
        if resource.is_dormant:
            return "these values do not install it"
        if any(map(_is_another_cluster, self._invented.settings)) and not rule.startswith("yaml/"):
            return "it is rendered for another version of Kubernetes than the target"
        if rule.startswith("api/"):
            apis = (each.value for each in self._invented.settings if each.kind == "api")
            if any(api.partition("/")[0] == resource.group for api in apis):
                return "the chart asks first whether the cluster has this API"
            if self._chooses_version():
                return "a value chooses this version, for an older cluster"
        if self._finding.side == "base" or rule.startswith(_COMPARING) or self._compares_crds:
            return self._excuse_for_upgrade()
        if rule.startswith(_GRANTING) and not rule.startswith(_ABOUT_CONTENT) and self._is_asked_for():
            return "it is the privilege that a value asks for by name"
        may_be_supplied = rule.startswith("reference/") and self._finding.severity == "warning"
        if may_be_supplied and any(each.value is False or each.kind == "empty" for each in self._settings):
            return "whoever turns a part of the chart off may bring their own"
        offered = self._finding.message.partition("It has ")[2] if rule.startswith("reference/") else ""
        if self._made_up.is_in(offered) and not self._made_up.is_in(self._value):
            return "users would give the name that it asks for, in place of a made-up one"
        if isinstance(resource.origin, Rendered) and (outline := resource.origin.outline).data is resource.data:
            if rule == "yaml/duplicate-key" and self._is_in_rival_blocks(outline):
                return "each has a condition of its own, and users choose one of them"
            if self._is_made_up(outline) or (self._fills and _NOT_YAML.search(str(self._value))):
                return "it lies in an invented value"
            if rule.startswith(_ABOUT_CONTENT) and not rule.startswith(_ABOUT_THE_KEY) and self._is_left_out(outline):
                return "it comes from a value that is left empty, and that users would give"
            # Values that the old chart rendered this object with may be all that somebody has.
            is_untried = rule in _MAY_CLASH and (self._invented.is_new or self._before is None)
            if is_untried and Companions(outline, self._settings).may_mend(self._finding):
                return "one more value mends it, and nobody has these values yet"
        elif self._made_up.is_in(self._value):
            return "it lies in an invented value"
        return ""

    @property
    def _compares_crds(self) -> bool:
        return self._rule.startswith("crd/") and self._rule not in (
            "crd/invalid",
            "crd/resource-invalid",
            "crd/too-large",
        )

    def _excuse_for_upgrade(self) -> str:
        if self._invented.is_new:
            return "the old chart did not know these values, so nobody upgrades with them"
        is_removal = self._finding.side == "base" and self._finding.field in ((), ("kind",), ("metadata", "name"))
        if is_removal and any(each.kind != "switch" or each.value is False for each in self._settings):
            return "an invented value names another, or turns it off"
        return ""

    def _chooses_version(self) -> bool:
        """Whether one of the values decides the `apiVersion`, and not only that the object is there."""
        if not isinstance(self._resource.origin, Rendered):
            return False
        outline = self._resource.origin.outline
        if not ((version := outline.entry(("apiVersion",))) and (kind := outline.entry(("kind",)))):
            return False
        heads = (head for scope in set(version.scope.chain()) - set(kind.scope.chain()) for head in scope.heads)
        mentions = outline.build.wording.mentions((version.template, it) for it in (*version.actions, *heads))
        return any(not mentions.gaps(each.path)[0] for each in self._settings)

    def _is_asked_for(self) -> bool:
        field = self._finding.field
        names = [self._rule.partition("/")[2].removesuffix("s"), last_key(field), *_ALSO_NAMED.get(self._rule, ())]
        names += [value for _, value in scalars(self._value) if isinstance(value, str) and "capabilities" in field]
        names += ["securitycontext", "privileged", "root"] * self._rule.startswith("security/")
        if last_key(field) in ("containers", "initContainers", "spec", "rules", "name", "type", "add"):
            names.remove(last_key(field))
        asked = [
            _plain("".join(map(str, each.path)) + str(each.value) * (each.kind == "switch")) for each in self._settings
        ]
        return any(name in words for name in map(_plain, names) if len(name) > 2 for words in asked)

    def _is_in_rival_blocks(self, outline: Outline) -> bool:
        """Whether a key is written under several conditions, none of which lies in another."""
        *parent, key = self._finding.field
        entries = outline.children(tuple(parent))
        scopes = [it.scope for it in entries if it.file.text.startswith(f"{key}:", it.start)]
        return len(scopes) > 1 and all(
            one.heads and one not in other.chain() for one, other in permutations(scopes[:5], 2)
        )

    def _is_made_up(self, outline: Outline) -> bool:
        if not self._settings:
            return False
        field = outline.present(self._finding.field)
        is_present = field == self._finding.field
        if self._rule == "yaml/duplicate-key" and self._is_pasted_again(outline, field):
            return True
        if is_present and self._rule.startswith(_ABOUT_THE_KEY) and outline.entry(field):
            return False
        if outline.literal(field):
            return False
        if self._rule == "object/wrong-type" and any(_is_vouched_for(self._value, each) for each in self._fills):
            return False
        along = outline.along(field)
        written = along[-1][0] if along else ()
        if written != field:  # It is copied from the values.
            copied = field[: len(written) + 1]
            if copied == field and self._rule == "object/unknown-field":
                return self._made_up.has_key(str(field[-1])) and not self._is_out_of_place(outline, field)
            return self._is_copy(copied)
        value = dig(outline.data, *field)
        if _is_blank(value) and _prints(outline, field, [it for it in self._settings if it.value in ([], {})]):
            return True
        if not isinstance(value, dict | list):
            # That a switch is printed without quotes is the template's doing.
            is_switch = isinstance(value, bool) and self._rule != "object/wrong-type"
            if value is True and not is_switch and self._may_be_a_text(outline, field):
                return True
            printed = [each for each in self._settings if is_switch or each.kind != "switch"]
            return self._made_up.is_in(value) or _prints(outline, field, printed)
        if self._fills and (self._rule == "object/wrong-type" or "must be of type" in self._finding.error):
            return self._made_up.is_in(value)
        is_about_key = self._rule.startswith(_ABOUT_THE_KEY) or "unknown field" in self._finding.error
        if self._rule.startswith(_ABOUT_CONTENT) and not is_about_key and any(value == it.value for it in self._fills):
            return True
        said = f"{self._finding.message} {self._finding.error}".replace(self._resource.name or "\0", "")
        words = (last_key(each.path) for each in self._fills if self._rule.startswith("object/"))
        is_quoted = self._made_up.is_quoted_in(said) or any(re.search(rf"\b{re.escape(it)}\b", said) for it in words)
        return is_quoted and self._made_up.is_in(value)

    def _may_be_a_text(self, outline: Outline, field: FieldPath) -> bool:
        """A value that is only seen to be tested is taken for a switch. A helper may print it, or a field name it."""
        entry = outline.entry(field)
        is_from_helper = entry and any(re.search(r"\b(include|template)\b", it.code) for it in entry.actions)
        switches = [last_key(each.path) for each in self._settings if each.value is True]
        is_its_namesake = field[-1] in switches and last_key(field[:-1]) not in _HOLD_ANY_TEXT
        return bool(switches and is_from_helper) or is_its_namesake

    def _is_pasted_again(self, outline: Outline, field: FieldPath) -> bool:
        """Whether a made-up mapping brings a key that the template writes beside it."""
        actions = (action for _, entry in outline.along(field[:-1])[-1:] for action in entry.actions)
        is_pasted = any(it.prints and re.search("toYaml|indent", it.code) for it in actions)
        return is_pasted and last_key(field) in self._made_up.keys

    def _is_copy(self, field: FieldPath) -> bool:
        """A made-up key counts whatever it holds, which may be nothing."""
        value = dig(self._resource.data, *field)
        if field[-1] in self._made_up.keys if isinstance(field[-1], str) else value in self._made_up.parts:
            return True
        return self._made_up.is_in({field[-1]: value})

    def _is_out_of_place(self, outline: Outline, field: FieldPath) -> bool:
        """Whether it stands beside or above the key that it is named for, and so is indented too little."""
        holder = field[:-1]
        written = [path for path, _ in nodes(dig(outline.data, *holder)) if path and outline.entry((*holder, *path))]
        return any(
            _last_word(last_key(path)) == _last_word(last_key(each.path)) and (len(path) == 1 or each.is_vouched)
            for each in self._fills
            if isinstance(each.value, dict) and field[-1] in each.value
            for path in written
        )

    def _is_left_out(self, outline: Outline) -> bool:
        """Whether something is empty or absent where the template leaves it to the values."""
        field = outline.present(self._finding.field)
        value, along = dig(outline.data, *field), outline.along(field)
        before = None if self._invented.is_new else self._before
        was_given = before is not None and not _is_blank(dig(before.data, *self._finding.field))
        if not along or outline.literal(field) or (was_given and _is_blank(self._value)):
            return False
        entry = along[-1][1]
        if field != self._finding.field:
            key = self._finding.field[len(field)]
            is_optional = re.search(rf"\b{re.escape(str(key))}:", entry.file.text[entry.start : entry.end])
            is_copied = any(not outline.entry((*field, step)) for step in _steps(value))
            return bool(is_optional or is_copied or (not value and entry.actions)) or _is_open_ended(outline, field)
        if not isinstance(value, dict | list):
            return bool(entry.actions) and (_is_blank(value) or (value == 0 and before is None))
        said = f"{self._finding.message} {self._finding.error}"
        blanks = [(*field, step) for step in _steps(value) if _is_blank(dig(value, step)) and str(step) in said]
        return any((child := outline.entry(path)) and child.actions for path in blanks) or (
            not value and bool(entry.actions)
        )


def _is_another_cluster(setting: Setting) -> bool:
    """Many charts have a value that stands in for the cluster's version."""
    name = _plain("".join(map(str, setting.path[-2:])))
    return setting.kind == "minor" or bool(re.search("(kube|k8s).*version", name))


def _is_vouched_for(printed: Any, setting: Setting) -> bool:
    """Whether it is a whole value that users do give: as it is, without its quotes, or in Go's notation."""
    value = setting.value
    is_in_go = isinstance(value, dict) and str(printed).startswith(f"map[{min(value, default='')}:")
    return setting.is_vouched and (printed == value or str(printed) == value or is_in_go)


def _prints(outline: Outline, field: FieldPath, settings: Iterable[Setting]) -> bool:
    """Whether a scalar is computed from one of these values."""
    entry = outline.entry(field)
    codes = [action.code for action in entry.actions if action.prints] if entry else []
    words = {word for code in codes for word in re.findall(r"\w+|(?<!\S)\.(?!\S)", code)}
    keys = {last_key((*each.path, *path)) for each in settings for path, _ in nodes(each.value)}
    return bool(keys & words or (keys and "." in words and "include" not in words))


def _is_open_ended(outline: Outline, field: FieldPath) -> bool:
    """Whether the values are pasted in beside the keys that the template writes, and so may bring any other."""
    entry, keys = outline.entry(field), outline.children(field)
    if not (entry and keys):
        return False
    return any(re.search(rf"toYaml\b.*indent {keys[0].column}\b", it.code) for it in entry.actions)


def _steps(value: Any) -> Iterator[str | int]:
    yield from value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()


def _is_blank(value: Any) -> bool:
    """Also text that is put together from an empty part, such as `web-` or `:1.2`."""
    return value in (None, "", [], {}) or (isinstance(value, str) and bool(re.search(r"^[-:.]|[-:.]$|<nil>", value)))


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _last_word(name: str) -> str:
    return re.split(r"(?=[A-Z])", name)[-1].lower()
