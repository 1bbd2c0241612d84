"""A float ONNX model, made ready for quantising, and ways to run one."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from snugc._errors import InvalidInput, Unsupported
from snugc._models import Model, source_of
from snugc._table import shown

Tensors: TypeAlias = dict[str, NDArray[Any]]

ONNX_DOMAINS = ("", "ai.onnx")
LEAST_OPSET = 13  # the first with a scale for each channel


def loaded(model: Model) -> onnx.ModelProto:
    """Its inputs are only those that have no initialiser."""
    path, content = source_of(model)
    try:
        proto = onnx.load(path, format="protobuf") if content is None else onnx.load_from_string(content)
    except OSError as error:
        raise InvalidInput(f"cannot read {shown(path)}: {error.strerror}") from error
    except (onnx.checker.ValidationError, ValueError) as error:
        raise InvalidInput(f"{shown(path)}: {shown(str(error))}") from error
    except DecodeError:
        proto = onnx.ModelProto()
    if not proto.graph.node:
        raise InvalidInput(
            f"{shown(path)} is not an ONNX model. TensorFlow's converter quantises TFLite ones"
        )
    if any("Quantize" in node.op_type or node.op_type.startswith("QLinear") for node in proto.graph.node):
        raise InvalidInput(f"{shown(path)} is quantised already")
    constants = {tensor.name for tensor in proto.graph.initializer}
    variables = [port for port in proto.graph.input if port.name not in constants]
    del proto.graph.input[:]
    proto.graph.input.extend(variables)
    proto.ir_version = max(proto.ir_version, 7)  # before 4, an initialiser had to be an input
    return proto


def fix_shapes(model: onnx.ModelProto, shapes: Mapping[str, Sequence[int]]) -> None:
    for port in model.graph.input:
        port.type.CopyFrom(
            onnx.helper.make_tensor_type_proto(port.type.tensor_type.elem_type, shapes[port.name])
        )
    del model.graph.value_info[:]


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def declared(name: str) -> onnx.ValueInfoProto:
    """As a float tensor of any shape."""
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)


def session_of(model: onnx.ModelProto, optimised_path: Path | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Optimised, a quantised model would run on integer kernels whose 16-bit sums saturate on AVX2.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if optimised_path:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(optimised_path)
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception as error:  # its exceptions have no base of their own
        raise Unsupported(f"ONNX Runtime cannot load the model: {shown(str(error))}") from error


def results(model: onnx.ModelProto, names: Sequence[str], samples: Iterable[Tensors]) -> Iterator[Tensors]:
    """Any float tensors of the model, for each sample."""
    names, count = list(dict.fromkeys(names)), len(model.graph.output)
    inner = sorted(set(names) - {port.name for port in model.graph.output})
    model.graph.output.extend(map(declared, inner))
    try:
        session = session_of(model)
    finally:
        del model.graph.output[count:]
    for sample in samples:
        try:
            values = session.run(names, sample)
        except Exception as error:
            raise InvalidInput(f"ONNX Runtime cannot run a sample: {shown(str(error))}") from error
        yield dict(zip(names, values, strict=True))


def simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With constants and batch normalisations folded, every shape known, and a unique name for each node."""
    if any(opset.domain in ONNX_DOMAINS and opset.version < LEAST_OPSET for opset in model.opset_import):
        try:
            model = onnx.version_converter.convert_version(model, LEAST_OPSET)
        except (RuntimeError, onnx.version_converter.ConvertError) as error:
            raise Unsupported(
                f"export the model with opset {LEAST_OPSET} or later: {shown(str(error))}"
            ) from error
    with tempfile.TemporaryDirectory() as folder:
        session_of(model, Path(folder, "model.onnx"))
        model = onnx.shape_inference.infer_shapes(onnx.load(Path(folder, "model.onnx")))
    taken: set[str] = set()
    for node in model.graph.node:
        node.name = unused_name(node.name or node.output[0], taken)
    return model


def unused_name(wanted: str, taken: set[str]) -> str:
    """It is then taken too."""
    name, count = wanted, 1
    while name in taken:
        name, count = f"{wanted}_{count}", count + 1
    taken.add(name)
    return name


def snr_db(wanted: Iterable[Tensors], got: Iterable[Tensors]) -> dict[str, float]:
    """The ratio of each tensor's power to that of its error, over all samples."""
    signal: dict[str, float] = {}
    noise: dict[str, float] = {}
    for exact, near in zip(wanted, got, strict=True):
        for (name, values), others in zip(exact.items(), near.values(), strict=True):
            signal[name] = signal.get(name, 0) + float(np.square(values, dtype=np.float64).sum())
            noise[name] = noise.get(name, 0) + float(np.square(values - others, dtype=np.float64).sum())
    with np.errstate(divide="ignore"):
        return {
            name: float(10 * np.log10(signal[name] / noise[name])) if noise[name] else np.inf
            for name in signal
        }
