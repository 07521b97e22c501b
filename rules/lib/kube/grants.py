"""Who may do what: the roles, bindings and CSV permissions among resources that are installed together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, list_at, mapping_at, mappings_at, string_at, strings_at

T = TypeVar("T")
K = TypeVar("K")

ROLE_KINDS = ("Role", "ClusterRole")
BINDING_KINDS = ("RoleBinding", "ClusterRoleBinding")
GRANT_KINDS = (*ROLE_KINDS, *BINDING_KINDS, "ClusterServiceVersion")
CSV_INSTALL: FieldPath = ("spec", "install", "spec")

_RBAC_GROUPS = ("rbac.authorization.k8s.io", "authorization.openshift.io")
_ACCOUNT_USER = "system:serviceaccount:"
_ACCOUNT_GROUP = "system:serviceaccounts"


class Account(NamedTuple):
    """A ServiceAccount. An empty namespace is the one it is installed in; the name `*` is all in the namespace."""

    namespace: str
    name: str


class PolicyRule(NamedTuple):
    resource: Resource
    field: FieldPath
    groups: list[str]
    resources: list[str]
    verbs: list[str]
    names: list[str]

    def allows(self, verb: str, group: str, resource: str, name: str = "") -> bool:
        """As the API server's authorizer decides. With no name: on every object of the resource."""
        return (
            (verb in self.verbs or "*" in self.verbs)
            and (group in self.groups or "*" in self.groups)
            and any(spelling in self.resources for spelling in _spellings(resource))
            and (not self.names or name in self.names)
        )

    def entry(self, key: str, value: str) -> FieldPath:
        """The path of a value in one of its lists, or of the list if it is not there."""
        values = list_at(self.resource.data, *self.field, key)
        return (*self.field, key, values.index(value)) if value in values else (*self.field, key)


class RuleIndex:
    def __init__(self, rules: Iterable[PolicyRule]) -> None:
        self._by_resource: dict[str, list[PolicyRule]] = defaultdict(list)
        for rule in rules:
            for resource in set(rule.resources):
                self._by_resource[resource].append(rule)

    def allowing(self, verb: str, group: str, resource: str, name: str = "") -> PolicyRule | None:
        candidates = (rule for spelling in _spellings(resource) for rule in self._by_resource.get(spelling, ()))
        return next((rule for rule in candidates if rule.allows(verb, group, resource, name)), None)


class Role:
    """A Role, a ClusterRole or one entry of a CSV's permissions. `field` is the path of its list of rules."""

    def __init__(self, resource: Resource, field: FieldPath = ("rules",)) -> None:
        self.resource = resource
        self.field = field
        self.rules = [
            PolicyRule(
                resource, at, *(strings_at(rule, key) for key in ("apiGroups", "resources", "verbs", "resourceNames"))
            )
            for at, rule in mappings_at(resource.data, *field)
        ]

    def allowing(self, verb: str, group: str, resource: str, name: str = "") -> PolicyRule | None:
        """A rule that allows the request."""
        return self._index.allowing(verb, group, resource, name)

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self.rules)


class Subject(NamedTuple):
    field: FieldPath
    kind: str
    name: str
    namespace: str  # As written.


class Binding:
    def __init__(self, resource: Resource) -> None:
        self.resource = resource
        # OpenShift's own bindings leave the kind out.
        self.role_kind = string_at(resource.data, "roleRef", "kind") or "ClusterRole"
        self.role_name = string_at(resource.data, "roleRef", "name")
        self.subjects = [
            Subject(at, *(string_at(subject, key) for key in ("kind", "name", "namespace")))
            for at, subject in mappings_at(resource.data, "subjects")
        ]

    def holds_in(self, namespace: str) -> bool:
        """An empty namespace may turn out to be any."""
        return self.resource.kind != "RoleBinding" or not namespace or self.resource.namespace in ("", namespace)

    def accounts(self) -> Iterator[Account]:
        for subject in self.subjects:
            if subject.kind == "ServiceAccount":
                yield Account(subject.namespace or self.resource.namespace, subject.name)
            elif account := account_named(subject.name):
                yield account


def account_named(user_or_group: str) -> Account | None:
    """The accounts that a user or group name stands for, such as `system:serviceaccount:shop:web`."""
    if user_or_group.startswith(_ACCOUNT_USER):
        namespace, _, name = user_or_group.removeprefix(_ACCOUNT_USER).partition(":")
        return Account(namespace, name)
    if user_or_group.startswith(f"{_ACCOUNT_GROUP}:"):
        return Account(user_or_group.removeprefix(f"{_ACCOUNT_GROUP}:"), "*")
    return Account("", "*") if user_or_group in (_ACCOUNT_GROUP, "system:authenticated") else None


def is_role(resource: Resource) -> bool:
    return resource.kind in ROLE_KINDS and _is_rbac(resource)


def is_binding(resource: Resource) -> bool:
    return resource.kind in BINDING_KINDS and _is_rbac(resource)


def csv_permissions(csv: Resource) -> Iterator[tuple[str, Role]]:
    """Each entry of `clusterPermissions` and `permissions`, with the name of its account."""
    for scope in ("clusterPermissions", "permissions"):
        for at, entry in mappings_at(csv.data, *CSV_INSTALL, scope):
            yield string_at(entry, "serviceAccountName"), Role(csv, (*at, "rules"))


def roles_in(resource: Resource) -> list[Role]:
    if resource.kind == "ClusterServiceVersion":
        return [role for _, role in csv_permissions(resource)]
    return [Role(resource)] if is_role(resource) else []


class _Namespaced(Generic[T]):
    """Items by name and namespace. An empty namespace, stored or asked for, may turn out to be any."""

    def __init__(self) -> None:
        self._items: dict[str, dict[str, list[T]]] = {}

    def add(self, name: str, namespace: str, item: T) -> None:
        self._items.setdefault(name, {}).setdefault(namespace, []).append(item)

    def get(self, name: str, namespace: str) -> list[T]:
        by_namespace = self._items.get(name, {})
        return [item for key in ((namespace, "") if namespace else by_namespace) for item in by_namespace.get(key, ())]


class Grants:
    """Built in one pass. A look-up costs as much as it returns."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self.roles: list[Role] = []
        self.bindings: list[Binding] = []
        self._roles = _Namespaced[Role]()
        self._bindings = _Namespaced[Binding]()
        self._csv_roles: dict[str, list[Role]] = defaultdict(list)
        self._bound: dict[tuple[str, str], list[Role]] = {}
        self._labelled: dict[tuple[str, str], list[Role]] = defaultdict(list)
        for resource in resources:
            if is_role(resource):
                self._add_role(Role(resource))
            elif is_binding(resource):
                self.bindings.append(binding := Binding(resource))
                for account in binding.accounts():
                    self._bindings.add(account.name, account.namespace, binding)
            elif resource.kind == "ClusterServiceVersion":
                for name, role in csv_permissions(resource):
                    self.roles.append(role)
                    self._csv_roles[name].append(role)

    @property
    def accounts(self) -> list[Account]:
        """Those that a binding or a CSV names."""
        in_csvs = (Account("", name) for name in self._csv_roles)
        bound = (account for binding in self.bindings for account in binding.accounts())
        return list(dict.fromkeys((*in_csvs, *bound)))

    def bindings_of(self, account: Account) -> list[Binding]:
        """Also those of its groups. Their roles may be the cluster's own, such as `system:openshift:scc:anyuid`."""
        found = (binding for name in (account.name, "*") for binding in self._bindings.get(name, account.namespace))
        return list(dict.fromkeys(found))

    def roles_of(self, account: Account, through: Iterable[Binding] | None = None) -> list[Role]:
        """From its CSV, and through these of its bindings or else all."""
        bindings = self.bindings_of(account) if through is None else through
        bound = (role for binding in bindings for role in self.roles_bound_by(binding))
        return list(dict.fromkeys((*self._csv_roles.get(account.name, ()), *bound)))

    def roles_bound_by(self, binding: Binding) -> list[Role]:
        """The role that it refers to and those that this aggregates; none if it is not among the resources."""
        namespace = binding.resource.namespace if binding.role_kind == "Role" else ""
        key = f"{binding.role_kind}/{binding.role_name}", namespace
        if key not in self._bound:
            named = self._roles.get(*key)
            self._bound[key] = [*named, *(part for role in named for part in self._aggregated_by(role))]
        return self._bound[key]

    def bindings_to(self, role: Role) -> list[Binding]:
        return self._bindings_by_role.get(role.resource, [])

    def bindings_naming(self, subject: Subject) -> list[Binding]:
        return self._bindings_by_subject.get(subject[1:], [])

    def roles_beside(self, role: Role) -> list[Role]:
        """All those of each account that has it."""
        return [other for roles in self._accounts_roles.get(role.resource, ()) for other in roles]

    @cached_property
    def _bindings_by_role(self) -> dict[Resource, list[Binding]]:
        return _grouped((it, (role.resource for role in self.roles_bound_by(it))) for it in self.bindings)

    @cached_property
    def _bindings_by_subject(self) -> dict[tuple[str, str, str], list[Binding]]:
        return _grouped((it, (subject[1:] for subject in it.subjects)) for it in self.bindings)

    @cached_property
    def _accounts_roles(self) -> dict[Resource, list[list[Role]]]:
        return _grouped((roles, (it.resource for it in roles)) for roles in map(self.roles_of, self.accounts))

    def _add_role(self, role: Role) -> None:
        resource = role.resource
        self.roles.append(role)
        self._roles.add(f"{resource.kind}/{resource.name}", resource.namespace, role)
        if resource.kind == "ClusterRole":
            for label in _labels(resource.data, "metadata", "labels"):
                self._labelled[label].append(role)

    def _aggregated_by(self, role: Role) -> Iterator[Role]:
        for _, selector in mappings_at(role.resource.data, "aggregationRule", "clusterRoleSelectors"):
            if wanted := _labels(selector, "matchLabels"):
                for part in min((self._labelled.get(label, []) for label in sorted(wanted)), key=len):
                    if wanted <= _labels(part.resource.data, "metadata", "labels"):
                        yield part


def _grouped(items: Iterable[tuple[T, Iterable[K]]]) -> dict[K, list[T]]:
    """Each item under each of its keys."""
    groups: dict[K, list[T]] = {}
    for item, keys in items:
        for key in set(keys):
            groups.setdefault(key, []).append(item)
    return groups


def _is_rbac(resource: Resource) -> bool:
    """Other projects have kinds called Role too. OpenShift's templates write theirs as plain `v1`."""
    return resource.group in _RBAC_GROUPS or resource.api_version == "v1"


def _spellings(resource: str) -> tuple[str, ...]:
    """The entries of a rule's `resources` that match. `caches/*` is not one of them."""
    _, slash, subresource = resource.partition("/")
    return (resource, f"*/{subresource}", "*") if slash else (resource, "*")


def _labels(value: Any, *field: str) -> set[tuple[str, str]]:
    return {(key, text) for key, text in mapping_at(value, *field).items() if isinstance(text, str)}
