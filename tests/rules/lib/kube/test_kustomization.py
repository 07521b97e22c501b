import pytest

from rules.lib.kube.kustomization import KustomizationFile
from rules.lib.kube.source import SourceFile


def read(text):
    return KustomizationFile(SourceFile("app/prod/kustomization.yaml", text))


def test_paths_start_at_the_root_and_stay_within_it():
    file = read("Resources: [../base, ../.., ../../../out, 'https://example.com/a.yaml']\ncomponents: [./tls/]")

    assert file.paths_of("resource", "component") == ["app/base", "", "app/prod/tls"]


def test_patches_come_in_the_order_in_which_they_apply():
    file = read(
        "patchesJson6902: [{path: c.yaml, target: {kind: Job}}]\n"
        "patches: [{patch: 'kind: Pod'}]\n"
        "patchesStrategicMerge: [a.yaml, '{kind: Job}']"
    )

    assert [(it.source.value, it.is_inline, it.is_late) for it in file.patches()] == [
        ("a.yaml", False, False),
        ("{kind: Job}", True, False),
        ("kind: Pod", True, False),
        ("c.yaml", False, True),
    ]
    assert file.paths_of("patch") == ["app/prod/a.yaml", "app/prod/c.yaml"]


@pytest.mark.parametrize(
    ("text", "selects"),
    [
        ("patches: [{target: {kind: CronJob, version: v1beta1}}]", True),
        ("replacements: [{targets: [{select: {version: v1beta1}}]}]", True),
        ("patches: [{target: {kind: CronJob}}, {target: {kind: Ingress, version: v1beta1}}]", False),
        ("# patches: [{target: {kind: CronJob, version: v1beta1}}]", False),
    ],
)
def test_selecting_by_version(text, selects):
    assert read(text).selects_by_version("CronJob", "v1beta1") == selects


@pytest.mark.parametrize("text", ["", "a: b: c", "[1]", "resources: 1\npatches: [1, {path: []}]\nimages: {a: b}"])
def test_any_shape_can_be_read(text):
    file = read(text)

    assert (file.entries, [*file.patches()], [*file.renamed_images()]) == ([], [], [])
