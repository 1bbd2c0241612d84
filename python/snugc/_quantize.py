"""From a float ONNX model to an int8 one. ONNX Runtime is imported on the first call."""

import importlib.util
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from snugc import _core
from snugc._errors import DoesNotFit, InvalidInput
from snugc._models import Model, analyze
from snugc._options import PathLike, PlanOptions
from snugc._points import Row
from snugc._results import Report
from snugc._table import Table, shown

Data: TypeAlias = PathLike | NDArray[Any]

PACKAGES = {"onnx": "onnx", "onnxruntime": "onnxruntime", "PIL": "pillow"}  # by module
HELD_BACK_STEP = 4  # one sample in so many
MOST_HELD_BACK = 256


@dataclass(frozen=True)
class QuantizedLayer:
    name: str
    type: str
    bits: int  # of its activations
    is_split: bool  # into two, for weights of 16 bits
    snr_db: float  # of its result, with the error of all the layers before it


@dataclass(frozen=True)
class Quantization:
    """A quantised model. Each SNR is against the float model, on samples that set no range."""

    model: bytes = field(repr=False)
    method: str
    snr_db: float  # of the worst output
    snr_db_by_output: dict[str, float]
    snr_db_by_method: dict[str, float]  # with 8 bits throughout
    layers: list[QuantizedLayer] = field(repr=False)
    sample_count: int
    held_back_count: int
    before: Report | None  # None where no plan fits the target
    after: Report | None

    def __str__(self) -> str:
        methods: list[Row] = [
            {"calibration": method, "SNR dB": f"{snr:6.1f}", "kept": method == self.method or None}
            for method, snr in self.snr_db_by_method.items()
        ]
        layers: list[Row] = [
            {
                "SNR dB": f"{layer.snr_db:6.1f}",
                "bits": layer.bits,
                "type": layer.type + ", split" * layer.is_split,
                "layer": layer.name[:60],
            }
            for layer in self.layers
        ]
        costs = [costs_of("float", self.before), costs_of("quantised", self.after)]
        parts = [
            f"Calibrated on {self.sample_count:,} samples, and measured on {self.held_back_count:,} others.",
            *(str(Table(list(rows[0]), rows)) for rows in (methods, layers, costs)),
            *(
                self.after.json["notes"]
                if self.after
                else ["`snugc analyze` on the result says what it would need."]
            ),
            "\n".join(f"SNR of {shown(name)}: {snr:.1f} dB" for name, snr in self.snr_db_by_output.items()),
        ]
        return "\n\n".join(parts)


def costs_of(title: str, report: Report | None) -> Row:
    if report is None:
        return {
            "model": title,
            "target": "does not fit",
            "RAM": None,
            "flash": None,
            "estimated cycles": None,
        }
    figures = {
        "RAM": report.ram_bytes,
        "flash": report.flash_bytes,
        "estimated cycles": report.estimated_cycles,
    }
    return {"model": title, "target": report.json["target"], **figures}


def check_packages() -> None:
    if missing := [name for module, name in PACKAGES.items() if importlib.util.find_spec(module) is None]:
        raise InvalidInput(
            f"quantize needs packages that this Python lacks. Install them with:\n"
            f'  "{sys.executable}" -m pip install {" ".join(missing)}'
        )


def planned(model: Model, options: PlanOptions) -> Report | None:
    try:
        return analyze(model, **options)
    except DoesNotFit:
        return None


def replace_file(path: Path, content: bytes) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".snugc") as folder:
            Path(folder, "model").write_bytes(content)
            Path(folder, "model").replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {shown(str(path))}: {error.strerror}") from error


def quantize(
    model: Model,
    calibration: Data | Sequence[Data],
    output: PathLike | None = None,
    *,
    min_snr: float | None = None,
    mean: Sequence[float] = (0,),
    std: Sequence[float] = (1,),
    bgr: bool = False,
    **options: Unpack[PlanOptions],
) -> Quantization:
    """Quantises a float .onnx model on typical inputs: an array, a .npy file or a folder for each.

    The result keeps float inputs and outputs. But for `shape`, the options only say what the costs are for.
    """
    check_packages()
    from snugc._float_model import fix_shapes, loaded, simplified
    from snugc._precision import Search
    from snugc._samples import Pixels, inputs_of, samples_of

    proto = loaded(model)
    inputs = inputs_of(proto, options.pop("shape", {}))
    data = [calibration] if isinstance(calibration, str | os.PathLike | np.ndarray) else list(calibration)
    everything = samples_of(data, inputs, Pixels(mean, std, bgr))
    if len(everything) < HELD_BACK_STEP:
        raise InvalidInput(f"calibration takes at least {HELD_BACK_STEP} samples, not {len(everything)}")
    samples, held_back = everything.split(max(HELD_BACK_STEP, len(everything) // MOST_HELD_BACK))
    fix_shapes(proto, {port.name: port.shape for port in inputs})
    if "npu" not in options:
        options.setdefault("target", "cortex-m4")
    before = planned(proto.SerializeToString(), options)

    search = Search(simplified(proto), samples, held_back)
    trials = [search.trial(method) for method in search.methods]
    best = max(trials, key=lambda trial: trial.snr_db)
    if min_snr is not None and best.snr_db < min_snr:
        best = search.widened(best.method, min_snr)

    best.model.producer_name, best.model.producer_version = "snugc quantize", _core.version
    content = best.model.SerializeToString()
    snr_db = search.tensor_snr_db(best)
    result = Quantization(
        model=content,
        method=best.method,
        snr_db=best.snr_db,
        snr_db_by_output={name: snr_db[name] for name in search.judged},
        snr_db_by_method={trial.method: trial.snr_db for trial in trials},
        layers=[
            QuantizedLayer(
                layer.name,
                "+".join(node.op_type for node in layer.nodes),
                16 if layer.name in best.wide_layers else 8,
                layer.name in best.split_layers,
                snr_db[layer.outputs[0]],
            )
            for layer in search.layers
        ],
        sample_count=len(samples),
        held_back_count=len(held_back),
        before=before,
        after=planned(content, options),
    )
    if output is not None:
        replace_file(Path(os.path.realpath(output)), content)
    return result
