"""Runs kustomize, several builds at once and none twice."""

import os
import posixpath
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from bot.render.confine import run_confined
from bot.render.kustomize.staging import Job
from bot.trees.workspace import Cache
from rules.lib.kube.kustomization import joined
from rules.lib.kube.source import objects_in
from rules.lib.yaml.document import parse
from rules.lib.yaml.fields import dig, mapping_at, string_at

MOST_BUILDS_AT_ONCE = 4
_ORIGIN = "config.kubernetes.io/origin"
_LONGEST_ERROR = 1500
# A build is short and its memory is limited, so collecting garbage late saves time at no risk.
_ENVIRONMENT = {"GOGC": "1600", "GOMEMLIMIT": "300MiB", "GOMAXPROCS": "1"}
# Of a generator, which may be a Secret's.
_QUOTED_VALUES = {
    r"(?s)literal sources \[.*, expected key=value": "…: invalid literal source …, expected key=value",
    r"(?s)line \[[\d ]+\] has invalid utf8 bytes.*": "line […] has invalid utf8 bytes",
}

Key = TypeVar("Key")


class Built(NamedTuple):
    data: dict[str, Any]
    source: str  # The file that declares it, where kustomize could tell.


class Build(NamedTuple):
    objects: tuple[Built, ...] = ()
    error: str = ""  # What kustomize finds wrong with the files.
    stopped: str = ""  # Why it came to no verdict.


def build_all(program: str, jobs: Mapping[Key, Job], cache: Cache) -> dict[Key, Build]:
    waiting = list(dict.fromkeys(job for job in jobs.values() if job not in cache.renders))
    with ThreadPoolExecutor(min(MOST_BUILDS_AT_ONCE, os.cpu_count() or 1)) as pool:
        cache.renders.update(zip(waiting, pool.map(lambda job: _build(program, job), waiting), strict=True))
    return {key: cache.renders[job] for key, job in jobs.items()}


def _build(program: str, job: Job) -> Build:
    arguments = ("kustomize", *job.arguments[1:]) if os.path.basename(program) == "kubectl" else job.arguments
    outcome = run_confined(program, arguments, dict(job.files), environment=_ENVIRONMENT)
    if outcome.stopped:
        return Build(stopped=f"kustomize {outcome.stopped}")
    if not outcome.succeeded:
        return Build(error=_error(outcome.stderr) or f"exit status {outcome.status}")
    documents, problem = parse(outcome.stdout)
    if problem:
        return Build(stopped=f"the output of kustomize cannot be read: {problem.message}")
    folder = posixpath.normpath(job.arguments[1])
    found = [data for document in documents for _, data in objects_in(document.data)]
    return Build(tuple(Built(data, _take_source(data, folder)) for data in found))


def _error(stderr: str) -> str:
    text = "\n".join(line for line in stderr.splitlines() if not line.startswith("# Warning")).strip()
    # Some messages hold a memory address, which would differ from run to run.
    text = re.sub(r"0x[0-9a-f]{8,}", "0x…", text.removeprefix("Error: ").removeprefix("error: "))
    for pattern, without_values in _QUOTED_VALUES.items():
        text = re.sub(pattern, without_values, text)
    return text if len(text) <= _LONGEST_ERROR else f"…{text[-_LONGEST_ERROR:]}"


def _take_source(data: dict[str, Any], folder: str) -> str:
    """Removes the annotation that the copy asked for, and returns the file that it names."""
    annotations = mapping_at(data, "metadata", "annotations")
    text = string_at(annotations, _ORIGIN)
    if not text:
        return ""
    del annotations[_ORIGIN]
    if not annotations:
        del data["metadata"]["annotations"]
    origin = dig([document.data for document in parse(text).documents], 0)
    return joined(folder, string_at(origin, "path") or string_at(origin, "configuredIn"))
