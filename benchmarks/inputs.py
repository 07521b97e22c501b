"""Generated repositories for the benchmarks."""

from textwrap import indent

from tests.samples import crd
from tests.samples import deployment as clean_deployment


def deployment(name: str, *, has_fault: bool) -> str:
    return str(clean_deployment(name, security="runAsUser: 1000\n" * has_fault))


def many_manifests(count: int) -> dict[str, str]:
    return {f"apps/{n // 20}/app{n}.yaml": deployment(f"app{n}", has_fault=n % 10 == 0) for n in range(count)}


def big_crd(last_field: str) -> str:
    """About 2 MB, most of it descriptions, as controller-gen writes for embedded pod templates."""
    words = "Each field is described at about this length, as those of Kubernetes' own types are. " * 3

    def field(name: str) -> str:
        return f"{name}:\n  description: {words.strip()}\n  type: string\n"

    def group(number: int) -> str:
        fields = "".join(field(f"field{index}") for index in range(30))
        return f"group{number}:\n  type: object\n  properties:\n{indent(fields, '    ')}"

    return str(crd()) + indent("".join(map(group, range(190))) + field(last_field), " " * 14)
