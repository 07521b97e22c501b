"""Small checks of one value, and the table that hands each struct to those of its type."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from rules.lib.apiserver.builtin.quantities import canonical, quantity
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names, wording

Check = Callable[[Node], Complaints]

BY_STRUCT: defaultdict[str, list[Check]] = defaultdict(list)
BY_FIELD: defaultdict[str, dict[str, Check]] = defaultdict(dict)


def checks(structs: str) -> Callable[[Check], Check]:
    """Registers a function for each of the types, which spaces separate. A bare name is in `core/v1`."""

    def register(check: Check) -> Check:
        for name in _full_names(structs):
            BY_STRUCT[name].append(check)
        return check

    return register


def fields(structs: str, /, **by_key: Check) -> None:
    """Registers checks that each need one field alone. They take the place of what the schema says of it."""
    for name in _full_names(structs):
        BY_FIELD[name] |= by_key


def _full_names(structs: str) -> list[str]:
    return [name if "/" in name else f"core/v1.{name}" for name in structs.split()]


def unchecked(node: Node) -> Complaints:
    """For a field that the schema demands, and the server does not."""
    yield from ()


def needed(check: Check = unchecked, detail: str = "") -> Check:
    def run(node: Node) -> Complaints:
        yield from check(node) if node or node.value == {} else [node.required(detail)]

    return run


def written(check: Check) -> Check:
    """An empty string or a zero stands for the default."""
    return lambda node: check(node) if node else iter(())


def spelt(check: Check) -> Check:
    """An absent string is an empty one."""
    return lambda node: check(Node(node.text, node.minor, node.field, node.parent))


def counted(check: Check) -> Check:
    """An absent number is a zero."""
    return lambda node: check(Node(node.number, node.minor, node.field, node.parent))


def each(check: Check) -> Check:
    return lambda node: (complaint for item in node for complaint in check(item))


def all_of(*parts: Check) -> Check:
    return lambda node: (complaint for check in parts for complaint in check(node))


def syntax(complaints_of: Callable[[str], list[str]]) -> Check:
    return lambda node: map(node.invalid, complaints_of(node.text) if node.is_set else ())


def matching(pattern: str, detail: str) -> Check:
    choices = tuple(pattern.split("|")) if pattern.replace("|", "").isalpha() else ()
    check = syntax(lambda text: [] if re.fullmatch(pattern, text) else [detail])
    return lambda node: (complaint._replace(choices=choices) for complaint in check(node))


def one_of(choices: str) -> Check:
    def run(node: Node) -> Complaints:
        if node.is_set and node.value not in choices.split():
            yield node.unsupported(choices.split())

    return run


def between(least: int, most: int | None, detail: str = "") -> Check:
    usual = f"must be between {least} and {most}, inclusive" if most else f"must be greater than or equal to {least}"

    def run(node: Node) -> Complaints:
        if node.is_set and (node.value < least or (most is not None and node.value > most)):
            yield node.invalid(detail or usual)

    return run


def at_most(bytes_: int) -> Check:
    return lambda node: iter(
        [node.complaint(wording.too_long(bytes_))] if len(node.text.encode(errors="replace")) > bytes_ else ()
    )


def unique(key: str = "") -> Check:
    return lambda node: repeats(item[key] if key else item for item in node)


def repeats(nodes: Iterable[Node]) -> Complaints:
    seen = set()
    for node in filter(None, nodes):
        if node.value in seen:
            yield node.duplicate()
        seen.add(node.value)


def exactly_one(node: Node, keys: str, none: str, several: str) -> Complaints:
    found = node.set_among(*keys.split())
    if not found:
        yield node.required(none)
    for surplus in found[1:]:
        yield surplus.forbidden(several).given(found[0])


def _port_name(text: str) -> list[str]:
    rules = {
        "must be no more than 15 characters": len(text) <= 15,
        "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)": re.fullmatch("[-a-z0-9]+", text),
        "must contain at least one letter (a-z)": re.search("[a-z]", text),
        "must not contain consecutive hyphens": "--" not in text,
        "must not begin or end with a hyphen": text == text.strip("-"),
    }
    return [rule for rule, holds in rules.items() if not holds]


def path_segment(text: str) -> list[str]:
    if text in (".", ".."):
        return [f"may not be '{text}'"]
    return [f"may not contain '{sign}'" for sign in "/%" if sign in text]


def data_key(text: str) -> list[str]:
    if len(text) > 253:
        return ["must be no more than 253 characters"]
    if not re.fullmatch("[-._a-zA-Z0-9]+", text):
        return [
            "a valid config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. 'key.name',  or "
            "'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')"
        ]
    return [f"must not be '{text}'"] if text in (".", "..") else ["must not start with '..'"] * text.startswith("..")


def is_ip(text: str) -> bool:
    from rules.lib.openapi.addresses import parse_ip

    return parse_ip(text, leading_zeros=True) is not None


def is_cidr(text: str) -> bool:
    from rules.lib.openapi.addresses import parse_cidr

    return parse_cidr(text, leading_zeros=True) is not None


def no_backsteps(node: Node) -> Complaints:
    if ".." in node.text.split("/"):
        yield node.invalid("must not contain '..'")


def relative_path(node: Node) -> Complaints:
    if node.text.startswith("/"):
        yield node.invalid("must be a relative path")
    yield from no_backsteps(node)


def port_or_name(node: Node) -> Complaints:
    return (port_name if isinstance(node.value, str) else counted(port))(node)


def amount(node: Node) -> Complaints:
    if (quantity(node.value) or 0) < 0:
        yield node.invalid("must be greater than or equal to 0", canonical(node.value))


def count_or_percent(node: Node) -> Complaints:
    rule = "a valid percent string must be a numeric string followed by an ending '%'"
    like = "(e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')"
    return (matching("[0-9]+%", f"{rule} {like}") if isinstance(node.value, str) else not_negative)(node)


def up_to_all(node: Node) -> Complaints:
    yield from count_or_percent(node)
    if re.fullmatch("[0-9]{3,18}%", node.text) and int(node.text[:-1]) > 100:
        yield node.invalid("must not be greater than 100%")


def keys(complaints_of: Callable[[str], list[str]]) -> Check:
    """Of a map."""
    return lambda node: (it.invalid(detail, it.key).at(node) for it in node for detail in complaints_of(it.key))


def labels(node: Node) -> Complaints:
    yield from keys(names.qualified_name)(node)
    yield from (complaint.at(node) for complaint in each(label_value)(node))


subdomain, dns_label = syntax(names.subdomain), syntax(names.label)
label_key, label_value = syntax(names.qualified_name), syntax(names.label_value)
port, port_name = between(1, 65535), syntax(_port_name)
not_negative, positive = between(0, None), between(1, None, "must be greater than 0")
ip = syntax(lambda text: [] if is_ip(text) else ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"])
cidr = syntax(lambda text: [] if is_cidr(text) else ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"])
any_case_subdomain = syntax(lambda text: names.subdomain(text.lower()))
protocol = one_of("SCTP TCP UDP")
