"""A memory-first compiler for neural networks. Keyword options are the command's flags, with _ for -."""

from snugc._allocate import Allocation, Buffer, allocate
from snugc._core import version as __version__
from snugc._errors import DoesNotFit, Error, InternalError, InvalidInput, Unsupported
from snugc._models import analyze, compile, explore, run
from snugc._options import ExploreOptions, PlanOptions
from snugc._quantize import Quantization, QuantizedLayer, quantize
from snugc._results import Exploration, FrontierPoint, Layer, Memory, Operator, Port, Report
from snugc._sweep import sweep
from snugc._table import Table

__all__ = [
    "Allocation",
    "Buffer",
    "DoesNotFit",
    "Error",
    "Exploration",
    "ExploreOptions",
    "FrontierPoint",
    "InternalError",
    "InvalidInput",
    "Layer",
    "Memory",
    "Operator",
    "PlanOptions",
    "Port",
    "Quantization",
    "QuantizedLayer",
    "Report",
    "Table",
    "Unsupported",
    "__version__",
    "allocate",
    "analyze",
    "compile",
    "explore",
    "quantize",
    "run",
    "sweep",
]
