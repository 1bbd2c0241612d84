"""The simulator is held to Vela's streams, and then snugc's files and C to the simulator."""

import json
import subprocess

import flatbuffers
import numpy as np
import pytest
from command_line import DIGITS, ROOT, SEVEN, STRICT, call, compiler, snugc, tflm_output, written
from ethos_files import NPUS, NpuFile, build_simulator, by_vela
from ethosu import mlw_codec
from onnx_model import Model as OnnxModel
from tflite_model import Model, schema

U55 = ["--npu", "ethos-u55-128"]
QUICK = ["--ram", "16K"]
DMA_WAIT, KERNEL_WAIT, PMU_MASK, WEIGHT_BASE, WEIGHT_LENGTH = 0x11, 0x12, 0x13, 0x4020, 0x4021


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    return build_simulator(tmp_path_factory.mktemp("simulator"))


def by_snugc(model, folder, *flags):
    snugc("compile", model, "-o", folder, "--format", "tflite", *flags)
    return NpuFile(folder / "net.tflite")


def weights_and_bias(m, x, shape, axis=0):
    """Vela takes only positive scales."""
    spread = 74 * np.sqrt(np.prod(shape) / shape[axis])
    scale = np.float32(m.rng.uniform(0.01, 0.03, shape[axis]) / x.scale / spread)
    weights = m.tensor(shape, scale=scale, zero_point=0, data=m.rng.integers(-127, 128, shape), axis=axis)
    bias = m.rng.uniform(-40, 40, shape[axis]) * spread
    return [weights, m.tensor(bias.shape, "int32", scale=scale * np.float32(x.scale), data=bias)]


def conv(m, x, channels, size, stride=1):
    y = m.tensor((1, -(-x.shape[1] // stride), -(-x.shape[2] // stride), channels))
    parameters = weights_and_bias(m, x, (channels, size, size, x.shape[3]))
    return m.apply("CONV_2D", [x, *parameters], y, "Conv2D", strideH=stride, strideW=stride)


def mixed_network(path):
    """Most kinds of command. Returns the file and an input."""
    m = Model(3)
    x = conv(m, m.input((1, 30, 12, 3)), 32, 3, stride=2)
    weights = weights_and_bias(m, x, (1, 3, 3, 32), axis=3)
    options = {"strideH": 1, "strideW": 1}
    y = m.apply(
        "DEPTHWISE_CONV_2D", [x, *weights], m.tensor(x.shape), "DepthwiseConv2D", depthMultiplier=1, **options
    )
    y = m.apply("ADD", [x, y], m.tensor(x.shape, scale=0.06), "Add")
    gate = m.apply("HARD_SWISH", [y], m.tensor(x.shape))
    y = m.apply("MUL", [y, gate], m.tensor(x.shape), "Mul")
    for name in "AVERAGE_POOL_2D", "MAX_POOL_2D":
        y = m.apply(name, [y], m.like(y, y.shape), "Pool2D", filterHeight=3, filterWidth=2, **options)
    y = m.apply(
        "RESIZE_NEAREST_NEIGHBOR",
        [y, m.integers([30, 12])],
        m.like(y, (1, 30, 12, 32)),
        "ResizeNearestNeighbor",
    )
    y = conv(m, y, 10, 1)
    shares = m.tensor(y.shape, scale=1 / 256, zero_point=-128)
    m.apply("SOFTMAX", [y], shares, "Softmax", beta=1.0)
    return written(path, m, shares), m.values((1, 30, 12, 3), "int8")


@pytest.mark.parametrize("core", [[], ["--debug-force-legacy-core"]], ids=["regor", "legacy"])
@pytest.mark.parametrize("npu", NPUS[::2] + NPUS[-1:])
def test_the_simulator_gets_the_reference_bytes_from_velas_streams(npu, core, simulator, tmp_path):
    model, values = mixed_network(tmp_path / "model.tflite")
    file = NpuFile(by_vela(model, tmp_path, npu, "--optimise=Size", *core))
    assert file.runs_on_npu_alone
    assert file.run(simulator, tmp_path, [values.tobytes()]) == [tflm_output(model, values).tobytes()]


@pytest.mark.parametrize("npu", NPUS)
def test_a_tflite_file_gives_the_reference_bytes(npu, simulator, tmp_path):
    model, values = mixed_network(tmp_path / "model.tflite")
    mode = "Dedicated_Sram" if "u65" in npu else "Shared_Sram"
    file = by_snugc(model, tmp_path / "out", "--accelerator-config", npu, "--memory-mode", mode)
    assert file.runs_on_npu_alone
    assert file.run(simulator, tmp_path, [values.tobytes()]) == [tflm_output(model, values).tobytes()]


@pytest.mark.parametrize("wait", [DMA_WAIT, KERNEL_WAIT])
def test_the_simulator_refuses_commands_without_their_waits(wait, simulator, tmp_path):
    model, values = mixed_network(tmp_path / "model.tflite")
    file = by_snugc(model, tmp_path / "out", "--npu", "ethos-u55-32")
    payload = bytearray(file.payload)
    for at, code, _ in file.commands():
        payload[at] = PMU_MASK if code == wait else payload[at]
    file.payload = payload
    with pytest.raises(subprocess.CalledProcessError) as failure:
        file.run(simulator, tmp_path, [values.tobytes()])
    assert "does not wait" in failure.value.stderr


WEIGHTS = {
    "bell": lambda rng, n: rng.normal(0, 30, n),
    "flat": lambda rng, n: rng.uniform(-127, 127, n),
    "sparse": lambda rng, n: rng.normal(0, 30, n) * (rng.random(n) < 0.1),
    "clustered": lambda rng, n: rng.choice(rng.integers(-127, 127, 16), n),
    "changing": lambda rng, n: rng.normal(0, 1, n) * np.repeat([0, 1, 40, 4], n // 4),
    "constant": lambda rng, n: np.full(n, -77),
}


@pytest.mark.parametrize("kind", WEIGHTS)
def test_velas_decoder_reads_the_weights_and_its_encoder_does_little_better(kind, tmp_path):
    m = Model(1)
    weights = WEIGHTS[kind](m.rng, 128 * 512).round().clip(-127, 127).reshape(128, 512)
    operands = [m.input((1, 512)), m.tensor(weights.shape, scale=1e-4, zero_point=0, data=weights), None]
    y = m.apply("FULLY_CONNECTED", operands, m.tensor((1, 128)), "FullyConnected")
    file = by_snugc(written(tmp_path / "model.tflite", m, y), tmp_path / "out", *U55)
    registers = {code: value for _, code, value in file.commands()}
    stream = file.constants[registers[WEIGHT_BASE] :][: registers[WEIGHT_LENGTH]]
    decoded = mlw_codec.decode(bytearray(stream))
    assert sorted(decoded) == sorted(weights.ravel())
    assert len(stream) <= 1.03 * len(mlw_codec.encode(decoded))


STEPS = """
#include <stdio.h>
#include "net.h"
static uint8_t arena[NET_ARENA_ARRAY_BYTES] NET_ARENA_ATTRIBUTES;
int main(void) {
  net_context context = {.arena = arena};
  int calls = 0;
  /* A run that is abandoned gives the driver back. */
  if (net_init(&context) || net_step(&context, 1) || !net_running(&context) || net_init(&context)) return 1;
  if (net_running(&context) || !fread(net_input(&context, 0), NET_INPUT0_BYTES, 1, stdin)) return 2;
  do {
    if (net_step(&context, 1000)) return 3;
    calls++;
  } while (net_running(&context));
  fwrite(net_output(&context, 0), NET_OUTPUT0_BYTES, 1, stdout);
  return calls == 3 ? 0 : 4;
}
"""


def test_a_step_does_not_wait_for_the_npu(tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, *U55, "--target", "portable", "--optimize", "speed")
    (tmp_path / "main.c").write_text(STEPS)
    harness = [
        ROOT / f"harness/{name}.c" for name in ("ethosu_driver", "simulator", "weight_decoder", "host")
    ]
    call(
        "clang",
        "-std=c99",
        *STRICT,
        "-I",
        ROOT / "harness",
        *tmp_path.glob("*.c"),
        *harness,
        "-o",
        tmp_path / "main",
    )
    values = np.load(SEVEN)
    output = subprocess.run(
        [tmp_path / "main"], input=values.tobytes(), capture_output=True, check=True
    ).stdout
    assert output == tflm_output(DIGITS, values).tobytes()


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_the_c_builds_for_a_cortex_m55_and_names_its_ports(family, tmp_path):
    snugc(
        "compile",
        DIGITS,
        "-o",
        tmp_path,
        "--npu=ethos-u65-256",
        "--memory-mode=Dedicated_Sram",
        "--stream-input",
        *QUICK,
    )
    flags = ["-mcpu=cortex-m55", "-std=c99", *STRICT, "-I", ROOT / "harness", "-c"]
    call(*compiler(family, True), *flags, *tmp_path.glob("*.c"), cwd=tmp_path)
    header = (tmp_path / "net.h").read_text()
    for setting in "QCONFIG 2", "REGIONCFG_0 3", "REGIONCFG_1 2", "REGIONCFG_2 1":
        assert f"#define NET_NPU_{setting}" in header


def test_run_and_validate_use_the_simulator(tmp_path):
    assert "was simulated" in snugc("run", DIGITS, *U55, "-i", SEVEN, "-o", tmp_path, *QUICK)
    assert np.array_equal(np.load(tmp_path / "output0.npy"), tflm_output(DIGITS, np.load(SEVEN)))
    snugc("validate", DIGITS, *U55, "--target", "host", "--stream-input", *QUICK)


def test_a_qdq_model_runs_on_the_npu(tmp_path):
    m = OnnxModel()
    step = np.float32(0.05), np.int8(3)
    x = m.DequantizeLinear(m.QuantizeLinear(m.input(1, 3, 12, 12), *step), *step)
    weights = np.random.default_rng(1).integers(-127, 127, (8, 3, 3, 3), np.int8)
    y = m.Conv(x, m.DequantizeLinear(weights, np.float32(0.002), np.int8(0)))
    model = tmp_path / "model.onnx"
    model.write_bytes(m.proto(m.DequantizeLinear(m.QuantizeLinear(y, *step), *step)).SerializeToString())
    report = json.loads(snugc("analyze", model, *U55, "--json"))
    assert [op["engine"] for op in report["operators"] if op["type"] == "conv2d"] == ["npu"]
    snugc("validate", model, *U55, "--target", "portable")
    assert "only those of a TFLite model" in snugc(
        "compile", model, "-o", tmp_path / "t", *U55, "--format=tflite", status=3
    )


def test_the_cpu_takes_what_the_npu_cannot(tmp_path):
    m = Model(1)
    y = conv(m, conv(m, m.input((1, 16, 16, 3)), 8, 3), 8, 4, stride=4)
    summary = snugc("compile", written(tmp_path / "model.tflite", m, y), "-o", tmp_path / "c", *U55)
    assert "simulated, never run on hardware" in summary
    assert "conv2d: its stride is above 3" in summary
    report = json.loads((tmp_path / "c/report.json").read_text())
    assert [op["engine"] for op in report["operators"]] == ["npu", "cpu"]


def with_tflm_between_the_calls(path, simulator, values):
    """This TFLM has no `ethos-u`, so it is given each other operator as a model of its own."""
    file, folder = NpuFile(path), path.parent
    arena = bytearray(b"\x5a" * file.size(file.operands[2]))
    arena[file.span(file.graph.Inputs(0))] = values.tobytes()
    for index, code in enumerate(file.codes):
        model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        graph = model.subgraphs[0]
        operator = graph.operators[index]
        if code == b"ethos-u":
            file.payload = file.buffer(graph.tensors[operator.inputs[0]].buffer)
            arena = bytearray(file.call(simulator, folder, arena))
            continue
        graph.operators, graph.inputs, graph.outputs = [operator], operator.inputs[:1], operator.outputs
        model.metadata, model.operatorCodes = None, [model.operatorCodes[operator.opcodeIndex]]
        operator.opcodeIndex = 0
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        (folder / "one.tflite").write_bytes(builder.Output())
        source = graph.tensors[graph.inputs[0]]
        dtype = "float32" if source.type == schema.TensorType.FLOAT32 else "int8"
        given = np.frombuffer(arena[file.span(graph.inputs[0])], dtype).reshape(source.shape)
        arena[file.span(graph.outputs[0])] = tflm_output(folder / "one.tflite", given).tobytes()
    return arena[file.span(file.graph.Outputs(0))]


@pytest.mark.parametrize("flags", [U55, ["--npu=ethos-u65-256", "--memory-mode=Dedicated_Sram"]])
def test_tflm_takes_what_the_npu_cannot(flags, simulator, tmp_path):
    quantize, conv_2d, dequantize, reshape = 114, 3, 6, 22
    m = Model(1)
    x = m.apply("QUANTIZE", [m.input((1, 16, 16, 3), "float32")], m.tensor((1, 16, 16, 3)))
    y = conv(m, conv(m, conv(m, x, 16, 3), 8, 4, stride=4), 16, 3)
    y = m.apply("DEQUANTIZE", [y], m.tensor(y.shape, "float32"))
    y = m.apply("RESHAPE", [y, m.integers([256])], m.tensor((256,), "float32"))
    model, values = written(tmp_path / "model.tflite", m, y), m.values((1, 16, 16, 3), "float32")
    file = by_snugc(model, tmp_path / "out", *flags)
    assert file.codes == [quantize, b"ethos-u", conv_2d, b"ethos-u", dequantize, reshape]
    output = with_tflm_between_the_calls(tmp_path / "out/net.tflite", simulator, values)
    assert output == tflm_output(model, values).tobytes()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--npu ethos-u85-256", 3, "Ethos-U85 has other commands"),
        ("--npu ethos-u55-100", 2, "unknown NPU"),
        ("--npu ethos-u55-128 --memory-mode Dedicated_Sram", 2, "needs DRAM"),
        ("--npu ethos-u55-128 --memory-mode Other", 2, "Shared_Sram"),
        ("--npu ethos-u55-128 --target stm32f446", 2, "a CPU or a Vela file"),
        ("--npu ethos-u55-128 --external-io", 2, "does not go with --npu"),
        ("--npu ethos-u55-128 --weights bin", 2, "does not go with --npu"),
        ("--npu ethos-u55-128 --format mlf", 2, "--format c or tflite"),
        ("--npu ethos-u55-128 --format tflite --stream-input", 2, "no way to stream"),
        ("--npu ethos-u55-128 --ram 100", 4, "the smallest plan found"),
    ],
)
def test_refusals(flags, status, message, tmp_path):
    assert message in snugc("compile", DIGITS, "-o", tmp_path / "out", *flags.split(), status=status)


def test_a_compiled_model_is_refused(tmp_path):
    by_snugc(DIGITS, tmp_path, *U55, *QUICK)
    assert "compiled the model already" in snugc("analyze", tmp_path / "net.tflite", *U55, status=3)
