"""The range of each tensor, by each of ONNX Runtime's methods."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnxruntime.quantization.calibrate import HistogramCollector

from snugc._errors import InvalidInput
from snugc._float_model import Tensors, results
from snugc._table import shown

Ranges: TypeAlias = dict[str, tuple[float, float]]

PERCENTILES = (99.999, 99.99, 99.9)


def extremes(model: onnx.ModelProto, names: Sequence[str], samples: Sequence[Tensors]) -> Ranges:
    """Each range holds 0."""
    ranges: Ranges = dict.fromkeys(names, (0.0, 0.0))
    for tensors in results(model, names, samples):
        for name, values in tensors.items():
            least, most = ranges[name]
            ranges[name] = float(values.min(initial=least)), float(values.max(initial=most))
            if not np.isfinite(ranges[name]).all():
                raise InvalidInput(f"a sample gives infinity or NaN in '{shown(name)}'")
    return ranges


def clipped_ranges(model: onnx.ModelProto, whole: Ranges, samples: Sequence[Tensors]) -> dict[str, Ranges]:
    """By the name of the method."""
    shared = {"symmetric": False, "num_quantized_bins": 128, "percentile": 100, "scenario": "same"}
    percentile = HistogramCollector("percentile", num_bins=4096, **shared)
    entropy = HistogramCollector("entropy", num_bins=512, **shared)

    def collect(tensors: Tensors) -> None:
        percentile.collect(tensors)
        entropy.collect(tensors)

    def ranges_of(collector: Any) -> Ranges:
        found = collector.compute_collection_result()
        return {name: (min(float(ends[0]), 0), max(float(ends[1]), 0)) for name, ends in found.items()}

    methods = {}
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        # The first values fix the width of the bins, of which a quiet sample would make millions.
        collect({name: np.array(ends, np.float32) for name, ends in whole.items()})
        for tensors in results(model, list(whole), samples):
            collect(tensors)
        for percentile.percentile in PERCENTILES:
            methods[f"percentile {percentile.percentile}"] = ranges_of(percentile)
        methods["entropy"] = ranges_of(entropy)
    return methods
