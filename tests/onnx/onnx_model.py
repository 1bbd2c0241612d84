"""What the ONNX tests share: a way to write a model, and to run it with snugc and with ONNX Runtime."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).parents[2]
SNUGC = Path(os.environ.get("SNUGC", ROOT / "build/release/snugc")).absolute()
# Building the generated C takes about a second a model, so only a few tests do it unless this is set.
ALWAYS_COMPILES = "SNUGC_ONNX_COMPILE" in os.environ
TYPES = ["float32", "int8", "uint8", "int16", "int32", "int64", "bool"]


def read_claims():
    """The types that the importer's table claims for each operator."""
    source = (ROOT / "src/import/onnx/operators.cc").read_text()
    names = dict(re.findall(r'string_view (\w+) = "(.*)";', source))
    rows = re.findall(r'^    \{"([\w.]+)", \w+(?:<.*?>)?, (?:(\w+)|"(.*?)"), "', source, re.MULTILINE)
    assert len(rows) == source.count('\n    {"')
    claims = {operator: names.get(name, text) for operator, name, text in rows}
    return {operator: TYPES if text == "any" else text.split(", ") for operator, text in claims.items()}


CLAIMS = read_claims()


def element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def declare(name, shape=None, dtype="float32"):
    return helper.make_tensor_value_info(name, element_type(dtype), shape)


class Model:
    """`m.Relu(x)` adds a node and returns its output's name. An operand that is no name is a constant."""

    def __init__(self, opset=21, seed=0, prefix="v"):
        self.opset = opset
        self.prefix = prefix
        self.random = np.random.default_rng(seed)
        self.nodes, self.initializers, self.inputs, self.functions, self.declarations = [], [], [], [], []
        self.feeds = {}
        self.count = 0

    def name(self):
        self.count += 1
        return f"{self.prefix}{self.count}"

    def values(self, *shape, dtype="float32"):
        if dtype == "float32":
            return self.random.uniform(-1, 1, shape).astype(dtype)
        least, end = {"bool": (0, 2), "uint8": (0, 200)}.get(dtype, (-100, 100))
        return self.random.integers(least, end, shape).astype(dtype)

    def input(self, *shape, dtype="float32", declared=None):
        return self.feed(self.values(*shape, dtype=dtype), declared)

    def feed(self, values, declared=None):
        name = self.name()
        self.inputs.append(declare(name, declared or values.shape, values.dtype))
        self.feeds[name] = np.asarray(values)
        return name

    def constant(self, values):
        self.initializers.append(numpy_helper.from_array(np.asarray(values), self.name()))
        return self.initializers[-1].name

    def __getattr__(self, operator):
        def add(*operands, outputs=1, **attributes):
            inputs = [x if isinstance(x, str) else self.constant(x) for x in operands]
            names = [self.name() for _ in range(outputs)]
            self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
            return names if outputs > 1 else names[0]

        return add

    def conv(self, x, channels, out, size=3):
        return self.Conv(x, self.values(out, channels, size, size), self.values(out), pads=[size // 2] * 4)

    def graph(self, *outputs, dtype="float32"):
        declared = [declare(x, dtype=dtype) if isinstance(x, str) else x for x in outputs]
        return helper.make_graph(
            self.nodes, self.prefix, self.inputs, declared, self.initializers, value_info=self.declarations
        )

    def proto(self, *outputs, dtype="float32"):
        opsets = {"": self.opset, "com.microsoft": 1, "local": 1}
        return helper.make_model(
            self.graph(*outputs, dtype=dtype),
            opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
            functions=self.functions,
            ir_version=10,
        )


def saved(model, folder):
    if isinstance(model, Path):
        return model
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString() if isinstance(model, onnx.ModelProto) else model)
    return path


def call(*arguments):
    return subprocess.run([SNUGC, *map(str, arguments)], capture_output=True, text=True, errors="replace")


class RefusedError(Exception):
    pass


def run(model, inputs, folder, *flags, compiles=False):
    """Returns the outputs. It raises RefusedError for a clean refusal, and fails on anything else."""
    for index, values in enumerate(inputs):
        np.save(folder / f"input{index}.npy", values)
        flags += ("-i", folder / f"input{index}.npy")
    executor = "aot" if compiles or ALWAYS_COMPILES else "interpreter"
    result = call("run", saved(model, folder), "-o", folder / "out", "--executor", executor, *flags)
    if result.returncode in (2, 3):
        assert result.stderr.startswith("snugc: error: ")
        raise RefusedError(result.stderr)
    assert result.returncode == 0, result.stderr
    return [np.load(folder / f"out/output{index}.npy") for index in range(result.stdout.count(".npy: "))]


def error_of(model, folder, *flags, status):
    result = call("analyze", saved(model, folder), *flags)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr


def report_of(model, folder, *flags):
    result = call("analyze", saved(model, folder), "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def reference(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def assert_close(outputs, expected, rtol=1e-4, slack=0):
    """Integers are equal, and floats close. Either may be off by `slack` more."""
    for got, wanted in zip(outputs, map(np.asarray, expected), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype == np.float32:
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=rtol, atol=1e-7 + 1e-5 * largest + slack)
        elif slack:
            np.testing.assert_allclose(got.astype(np.int64), wanted, rtol=0, atol=slack)
        else:
            np.testing.assert_array_equal(got, wanted)


def check(m, outputs, folder, *flags, dtype="float32", slack=0, compiles=False):
    """Holds snugc to ONNX Runtime, and returns the model."""
    model = m.proto(*([outputs] if isinstance(outputs, str) else outputs), dtype=dtype)
    got = run(model, m.feeds.values(), folder, *flags, compiles=compiles)
    assert_close(got, reference(model, m.feeds), slack=slack)
    return model
