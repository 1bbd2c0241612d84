"""What analyses and explorations give. Fields have the names of the JSON, and `json` has all of it."""

import html
import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

from snugc import _core


@dataclass(frozen=True)
class Record:
    @classmethod
    def all_of(cls, entries: list[dict[str, Any]]) -> list[Self]:
        return [cls(*(entry.get(field.name) for field in fields(cls))) for entry in entries]


@dataclass(frozen=True)
class Port(Record):
    name: str
    dtype: str
    shape: list[int]
    bytes: int
    scale: float | None
    zero_point: int | None


@dataclass(frozen=True)
class Memory(Record):
    name: str
    writable: bool
    bytes: int
    size_bytes: int | None
    persistent_bytes: int
    read_bytes: int
    written_bytes: int
    wait_cycles: int


@dataclass(frozen=True)
class Operator(Record):
    name: str
    type: str
    output_shape: list[int]
    kernel: str
    cascade: int | None
    macs: int
    estimated_cycles: int
    scratch_bytes: int
    constants_bytes: int


@dataclass(frozen=True)
class FrontierPoint(Record):
    bytes: int
    estimated_cycles: int
    executed_macs: int


@dataclass(frozen=True)
class Layer(Record):
    name: str
    type: str
    macs: int
    energy_pj: float
    latency_cycles: float
    stall_cycles: float
    utilization: float
    cascade: int
    bands: int


def framed(page: str) -> str:
    """The page in a frame, where its script and style cannot touch a notebook's."""
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class Report:
    """A model's plan. Printing it gives the command's tables, and a notebook shows its page."""

    def __init__(self, planned: _core.Planned, text: str, title: str) -> None:
        self._planned, self._title = planned, title
        self.json: dict[str, Any] = json.loads(text)
        self.inputs = Port.all_of(self.json["inputs"])
        self.outputs = Port.all_of(self.json["outputs"])
        self.memories = Memory.all_of(self.json["memories"])
        self.operators = Operator.all_of(self.json["operators"])
        self.files: list[str] = self.json["files"]
        self.ram_bytes = sum(memory.bytes for memory in self.memories if memory.writable)
        self.flash_bytes: int = self.json["flash_bytes"]
        self.code_bytes: int = self.json["code_bytes"]
        self.stack_bytes: int = self.json["stack_bytes"]
        self.layerwise_bytes: int = self.json["layerwise_bytes"]
        self.macs: int = self.json["macs"]
        self.estimated_cycles: int = self.json["estimated_cycles"]

    def frontier(self) -> list[FrontierPoint]:
        """The plans that other budgets would give, from the smallest to the fastest."""
        return list(self._frontier)

    def html(self) -> str:
        return self._page

    @cached_property
    def _frontier(self) -> list[FrontierPoint]:
        return FrontierPoint.all_of(json.loads(self._planned.json(True)).get("frontier", []))

    @cached_property
    def _page(self) -> str:
        return self._planned.html(self._title)

    def _repr_html_(self) -> str:
        return framed(self.html())

    def __str__(self) -> str:
        return self._planned.text()

    def __repr__(self) -> str:
        return f"<Report of {self._title!r}: {self.ram_bytes:,} bytes of RAM, {self.flash_bytes:,} of flash>"


class Exploration:
    """A network's estimated cost on an accelerator. It prints and shows as a Report does."""

    def __init__(self, explored: _core.Explored) -> None:
        self._explored = explored
        self.json: dict[str, Any] = json.loads(explored.json())
        self.layers = Layer.all_of(self.json["layers"])
        self.energy_pj: float = self.json["energy_pj"]
        self.latency_cycles: float = self.json["latency_cycles"]
        self.area_mm2: float = self.json["area_mm2"]
        self.offchip_activation_bytes: float = self.json["offchip_activation_bytes"]
        self.macs: int = self.json["macs"]

    def html(self) -> str:
        return self._explored.html()

    def _repr_html_(self) -> str:
        return framed(self.html())

    def __str__(self) -> str:
        return self._explored.text()

    def __repr__(self) -> str:
        return f"<Exploration: {self.energy_pj:,.0f} pJ, {self.latency_cycles:,.0f} cycles>"
