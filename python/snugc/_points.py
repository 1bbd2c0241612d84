"""One point of a sweep: what it is, and how it is measured."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from snugc import _core
from snugc._errors import DoesNotFit, Error
from snugc._models import analyze, explore

Cell: TypeAlias = str | int | float | bool | None
Row: TypeAlias = dict[str, Cell]

# The first two of each are what the Pareto front weighs.
PLAN_FIGURES = ("ram_bytes", "estimated_cycles", "flash_bytes", "layerwise_bytes")
EXPLORE_FIGURES = ("energy_pj", "latency_cycles", "offchip_activation_bytes")
FILE_OPTIONS = ("model", "target", "accelerator", "mapping")


@dataclass(frozen=True)
class Point:
    options: Mapping[str, Any]  # with "model"; a name with a dot is a figure of the hardware
    digests: tuple[str, ...]  # of the files that they name

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the result."""
        text = json.dumps([_core.version, self.options, self.digests], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()


def digest_of(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""  # a built-in target, or a file whose point will report it


def failure(status: str, message: str) -> Row:
    return {"status": status, "message": message}


def measure(point: Point) -> Row:
    options = {name: value for name, value in point.options.items() if "." not in name}
    changes = {name: value for name, value in point.options.items() if "." in name}
    if changes:
        options["set"] = {**options.get("set", {}), **changes}
    model = options.pop("model")
    try:
        if "accelerator" in options:
            exploration = explore(model, **{"jobs": 1, **options})
            return {"status": "ok", **{name: getattr(exploration, name) for name in EXPLORE_FIGURES}}
        report = analyze(model, **options)
        return {"status": "ok", **{name: getattr(report, name) for name in PLAN_FIGURES}}
    except DoesNotFit as error:
        return failure("does not fit", str(error).splitlines()[0])
    except (Error, MemoryError) as error:
        return failure("failed", str(error) or "out of memory")
