"""What today's converters write, against LiteRT's reference kernels."""

import dataclasses
import json
import re

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from command_line import ROOT, saved, snugc, written
from exported_models import MODELS, best_boxes, detections
from recurrent_models import GATES, Network, custom
from stateful_models import add, less, subgraph
from test_against_tflm import SEEDS, assert_snugc_gives, run_tflm
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema
from tflite_model import Model, as_list

FEW_SEEDS = range(max(SEEDS // 3, 1))


def run_litert(model_bytes, inputs):
    interpreter = litert.Interpreter(
        model_content=model_bytes, experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for details, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]


def compare(name, seed, executor, directory):
    m = Model([seed, *name.encode()])
    model_bytes = m.to_bytes(as_list(MODELS[name](m)))
    inputs = [m.values(x.shape, x.dtype) for x in m.inputs]
    expected = run_litert(model_bytes, inputs)
    if "detections" in name:  # LiteRT may leave the rows after the last unwritten
        for values in expected[:3]:
            values[:, int(expected[3][0]) :] = 0
    assert_snugc_gives(expected, model_bytes, inputs, executor, directory / f"seed{seed}", 1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_interpreter(name, tmp_path):
    for seed in FEW_SEEDS:
        compare(name, seed, "interpreter", tmp_path)


@pytest.mark.parametrize("name", ["best_boxes", "detections", "regular_detections", "spectra"])
def test_generated_code(name, tmp_path):
    compare(name, SEEDS, "aot", tmp_path)


def report_of(build, directory, *flags):
    m = Model(1)
    return json.loads(snugc("analyze", written(directory / "model.tflite", m, build(m)), "--json", *flags))


def arena_bytes(build, directory):
    return report_of(build, directory, "--stream-input")["memories"][0]["bytes"]


def test_the_best_boxes_are_kept_as_they_arrive(tmp_path):
    assert arena_bytes(lambda m: best_boxes(m, 500), tmp_path) < 1000


def test_a_detector_keeps_a_few_bytes_for_each_anchor(tmp_path):
    assert arena_bytes(lambda m: detections(m, anchors=500, classes=90, dtype="int8"), tmp_path) < 500 * 12


def built(network, seed):
    m = Model(seed)
    return m, m.to_bytes(network.build(m))


def compare_network(network, seed, executor, directory):
    """LiteRT has no lists and rounds int8 otherwise, and TFLM has no slices of changing sizes."""
    m, model_bytes = built(network, seed)
    inputs = [m.values(x.shape, x.dtype) for x in m.inputs]
    if network.dtype == "float32":
        expected = run_litert(built(dataclasses.replace(network, form="slices"), seed)[1], inputs)
    else:
        _, twin = built(dataclasses.replace(network, form="unrolled"), seed)
        expected = run_tflm(twin, inputs, 1 + network.gives_state)
    assert len(np.unique(expected[0])) > 1
    assert_snugc_gives(expected, model_bytes, inputs, executor, directory, 1e-5)
    return [
        op["type"] for op in json.loads(snugc("analyze", directory / "model.tflite", "--json"))["operators"]
    ]


@pytest.mark.parametrize("form", ["slices", "lists", "unrolled"])
@pytest.mark.parametrize("kind", GATES)
def test_interpreter_on_recurrent_layers(kind, form, tmp_path):
    for seed in range(max(SEEDS // 6, 2)):
        m = Model([seed, *(kind + form).encode()])
        dtype = ["float32", "int8"][seed % 2]
        squash = "TANH" if dtype == "int8" else m.pick("TANH", "TANH", "RELU")
        sizes = m.between(4, 9), m.between(1, 2), m.between(3, 9)
        network = Network(kind, form, dtype, *sizes, squash, m.coin(), m.coin(), m.coin(), m.coin())
        types = compare_network(network, seed, "interpreter", tmp_path / f"seed{seed}")
        layers = 1 + 2 * network.is_bidirectional + network.is_stacked
        assert types.count("scan" if dtype == "int8" else kind.split("_")[0]) == layers, network
        assert {"while", "dense"}.isdisjoint(types), network


@pytest.mark.parametrize("form", ["slices", "unrolled"])
def test_generated_code_of_a_scan(form, tmp_path):
    compare_network(
        Network("lstm", form, "int8", is_stacked=True, gives_state=True), 1, "aot", tmp_path / "case"
    )


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("form", ["slices", "lists", "unrolled"])
def test_more_steps_take_no_more_weights_or_ram(form, dtype, tmp_path):
    def sizes(steps):
        network = Network("gru", form, dtype, steps, gives_sequence=False, is_stacked=True)
        report = report_of(network.build, tmp_path, "--stream-input")
        return report["memories"][0]["live_peak_bytes"], sum(
            op["constants_bytes"] for op in report["operators"]
        )

    assert sizes(60) == sizes(30)


def test_an_unrolled_cell_with_a_convolution_is_a_loop_again(tmp_path):
    m, steps, shape = Model(0), 6, (1, 2, 3, 8)
    x = m.input((steps, *shape), "float32")
    rows = m.apply("UNPACK", [x], [m.like(x, shape) for _ in range(steps)], "Unpack", num=steps)
    weights = m.tensor((8, 3, 3, 8), "float32", data=m.values((8, 3, 3, 8), "float32") / 40)
    bias, state = m.constant((8,), "float32"), m.input(shape, "float32")
    mixing = m.tensor((8, 8), "float32", data=m.values((8, 8), "float32") / 10)
    for row in rows:
        mixed = m.apply(
            "FULLY_CONNECTED", [state, mixing, None], m.like(x, shape), "FullyConnected", keepNumDims=True
        )
        seen = m.apply("CONV_2D", [mixed, weights, bias], m.like(x, shape), "Conv2D", strideW=1, strideH=1)
        state = m.apply("TANH", [m.apply("ADD", [seen, row], m.like(x, shape), "Add")], m.like(x, shape))
    inputs, model_bytes = [m.values(each.shape, each.dtype) for each in m.inputs], m.to_bytes(state)
    assert_snugc_gives(run_litert(model_bytes, inputs), model_bytes, inputs, "aot", tmp_path / "case", 1e-5)
    report = json.loads(snugc("analyze", tmp_path / "case/model.tflite", "--json"))
    assert "scan" in [op["type"] for op in report["operators"]]


def test_a_first_step_that_differs_stays_outside_the_loop(tmp_path):
    network, m = Network("lstm", "unrolled"), Model(0)
    outputs = network.build(m)
    first = next(op for op in m.graph.operators if len(op.inputs) == 3)
    first.inputs[2] = m.constant((4 * network.units,), "float32").index
    inputs = [m.values(x.shape, x.dtype) for x in m.inputs]
    model_bytes = m.to_bytes(outputs)
    assert_snugc_gives(
        run_litert(model_bytes, inputs), model_bytes, inputs, "interpreter", tmp_path / "case", 1e-5
    )


def test_an_int16_inverse_root_is_tflms_for_every_input(tmp_path):
    """With powers of four, it is all one whether the multiplier is derived in float or in double."""
    for seed, (scale, output_scale) in enumerate([(2**-12, 1e-4), (2**-8, 6e-4)]):
        m = Model(seed)
        x = m.input((1 << 15,), "int16", scale=scale, zero_point=0)
        model_bytes = m.to_bytes(m.apply("RSQRT", [x], m.tensor(x.shape, "int16", output_scale, 0)))
        values = np.arange(1 << 15, dtype=np.int16)
        (expected,) = run_tflm(model_bytes, [values], 1)
        real = np.minimum((values[1:] * scale) ** -0.5 / output_scale, 32767)
        np.testing.assert_allclose(expected[1:], real, 1e-4, 1)
        assert_snugc_gives(
            [expected], model_bytes, [values], ["aot", "interpreter"][seed], tmp_path / str(seed)
        )


def by_rate(m, before_branch=lambda x: x):
    """Each branch has 4,000 bytes of constants."""
    x, rate = m.input((1000,), "float32"), m.input((), "int32")
    values = [m.values(x.shape, x.dtype) for _ in range(2)]
    branches = [
        subgraph(m, [x], lambda inner, y, data=data: add(inner, y, inner.tensor(x.shape, x.dtype, data=data)))
        for data in values
    ]
    doubled = add(m, x, x)
    operands = [less(m, rate, m.integers(16000)), before_branch(doubled)]
    y = m.apply(
        "IF", operands, m.like(x, x.shape), "If", thenSubgraphIndex=branches[0], elseSubgraphIndex=branches[1]
    )
    return y, values, doubled


def test_a_constant_input_leaves_the_interface_and_its_other_branch_the_flash(tmp_path):
    m = Model(0)
    y, offsets, _ = by_rate(m)
    model, x = written(tmp_path / "model.tflite", m, y), m.values((1000,), "float32")
    for rate, offset in zip((8000, 16000), offsets, strict=True):
        flags = ["--constant", f"t1={rate}"]
        snugc(
            "run",
            model,
            *flags,
            "--executor",
            "interpreter",
            "-o",
            tmp_path,
            "-i",
            saved(tmp_path / "x.npy", x),
        )
        np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), x + x + offset)
        report = json.loads(snugc("analyze", model, "--json", *flags))
        assert (len(report["inputs"]), report["memories"][-1]["bytes"]) == (1, 4000)
    for argument, reason in [
        ("t1", "NAME=16000"),
        ("rate=1", "the model's inputs are 't0', 't1'"),
        ("t1=0.5", "int32, cannot hold"),
        ("t1=3000000000", "int32, cannot hold"),
        ("t0=1,2", "2 values, but it is 1000"),
    ]:
        assert reason in snugc("analyze", model, "--constant", argument, status=2)


def test_outputs_cut_off_what_is_unsupported(tmp_path):
    m = Model(0)
    y, _, doubled = by_rate(m, lambda x: custom(m, "Mine", [x], m.like(x, x.shape)))
    model, x = written(tmp_path / "model.tflite", m, y), m.values((1000,), "float32")
    inputs = [saved(tmp_path / "x.npy", x), saved(tmp_path / "rate.npy", np.int32(1))]
    run = ["run", model, "--executor", "interpreter", "-o", tmp_path, "-i", *inputs]
    snugc(*run, status=3)
    snugc(*run, "--outputs", f"t{doubled.index}")
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), x + x)
    assert "no operator makes" in snugc("analyze", model, "--outputs", "logits", status=2)


def is_in_tflm(name, capfd):
    """It looks up a model's operators in order, and stops at the first that it lacks, before it runs any."""
    m = Model(0)
    x = m.input((1,))
    y = custom(
        m,
        "Missing",
        [m.apply(name, [x], m.like(x, (1,)), "VarHandle" if name == "VAR_HANDLE" else None)],
        m.like(x, (1,)),
    )
    with pytest.raises(RuntimeError):
        runtime.Interpreter.from_bytes(m.to_bytes(y), arena_size=1 << 16)
    return f"Didn't find op for builtin opcode '{name}'" not in "".join(capfd.readouterr())


def test_the_manual_has_every_builtin_operator_of_tflm(capfd):
    names = [name for name in vars(schema.BuiltinOperator) if name.isupper() and name != "CUSTOM"]
    registered = {name for name in names if is_in_tflm(name, capfd)}
    assert "CONV_2D" in registered
    assert "CONV_3D" not in registered
    rows = set(
        re.findall(r"^\| `(\w+)` \| \w", snugc("ops", "--format", "tflite", "--markdown"), re.MULTILINE)
    )
    section = (ROOT / "docs/supported.md").read_text().split("## TFLM's operators")[1].split("\n## ")[0]
    explained = set(re.findall(r"^\| `(\w+)` \| \w", section, re.MULTILINE)) & set(names)
    assert registered - rows == explained
