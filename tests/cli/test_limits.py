"""Past a limit of docs/supported.md, the refusal names it, within 2 GiB of memory and 20 s of CPU time."""

import re
import resource

import flatbuffers
import numpy as np
import pytest
import tflite_model
from command_line import DIGITS, ROOT, STRICT, call, snugc, written
from onnx import helper
from onnx_model import Model, saved
from tflite_model import schema

OPERATORS = 1 << 18
MANUAL = (ROOT / "docs/supported.md").read_text()


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(*arguments, status=3):
    message = snugc("analyze", *arguments, status=status, preexec_fn=cap)
    for figure in re.findall(r"limit (?:of|is) ([\d,]+)", message):
        assert figure in MANUAL
    return message


def declared(m, *shape):
    m.inputs.append(helper.make_tensor_value_info("x", 1, shape))
    return "x"


def field(number, content):
    """A Protocol Buffers field that holds bytes."""
    length, digits = len(content), []
    while length > 127:
        length, digits = length >> 7, [*digits, length & 127 | 128]
    return bytes([number << 3 | 2, *digits, length]) + content


@pytest.mark.parametrize(
    ("graph", "limit"),
    [
        (lambda: field(1, b"") * 30_000_000, "262,144 operators"),
        (lambda: field(1, field(5, b"") * 30_000_000), "8,388,608 entries"),
        (lambda: field(11, b"") * 5000, "4,096 inputs and outputs"),
    ],
)
def test_an_onnx_file_of_empty_parts(graph, limit, tmp_path):
    assert limit in refusal(saved(b"\x08\x08" + field(7, graph()), tmp_path))


def test_operators_that_each_become_hundreds(tmp_path):
    m = Model()
    x = m.input(1, 300, 1, 1)
    for _ in range(5000):
        x = m.LRN(x, size=255)
    assert "262,144 operators" in refusal(saved(m.proto(x), tmp_path))


@pytest.mark.parametrize(
    ("count", "operands", "limit"),
    [(OPERATORS + 1, 1, "262,144 operators"), (50_000, 100_000, "8,388,608 entries")],
)
def test_a_tflite_file_that_lists_one_operator_many_times(count, operands, limit, tmp_path):
    builder = flatbuffers.Builder()
    operator = schema.OperatorT()
    operator.inputs = np.zeros(operands, np.int32)
    packed = operator.Pack(builder)
    operator.Pack = lambda _: packed
    m = tflite_model.Model(1)
    m.graph.operators = [operator] * count
    builder.Finish(m.file.Pack(builder), b"TFL3")
    (tmp_path / "model").write_bytes(builder.Output())
    assert limit in refusal(tmp_path / "model")


@pytest.mark.parametrize(
    ("shape", "limit"),
    [([2] * 7, "the limit is 6"), ([1 << 15, 1 << 16], "2 GiB"), ([(1 << 31) - 1] * 6, "2 GiB")],
)
def test_rank_and_size(shape, limit, tmp_path):
    m = tflite_model.Model(1)
    x = m.input(shape)
    assert limit in refusal(written(tmp_path / "model", m, m.apply("RELU", [x], m.like(x, shape))))


@pytest.mark.parametrize("shape", [[2] * 40, [1 << 32, 1 << 32], [(1 << 63) - 1, 2], [1 << 29]])
def test_onnx_shapes_cannot_overflow(shape, tmp_path):
    m = Model()
    assert re.search("limit|2 GiB|too large", refusal(saved(m.proto(m.Relu(declared(m, *shape))), tmp_path)))


def test_work(tmp_path):
    m = Model()
    x = m.MaxPool(declared(m, 1, 1, 8000, 8000), kernel_shape=[2800, 2800], auto_pad="SAME_UPPER")
    assert "multiply-accumulates and taps" in refusal(saved(m.proto(x), tmp_path))


def test_steps(tmp_path):
    m = Model()
    x = declared(m, 1, 2048, 512)
    for _ in range(5000):
        x = m.Softmax(x)
    assert "8,388,608 steps" in refusal(saved(m.proto(x), tmp_path))


def test_a_vast_constant_that_decides_a_shape(tmp_path):
    m = Model()
    vast = m.Expand(np.int64([1]), np.int64([1 << 27]))
    assert "134,217,728 bytes" in refusal(saved(m.proto(m.Reshape(m.input(2), vast)), tmp_path))


def test_tensors_near_the_limit_plan_within_the_cap(tmp_path):
    m = Model()
    x = declared(m, 1, 4, 11_000, 11_000)
    model = saved(m.proto(m.Add(m.conv(x, 4, 4), x), m.Relu(x), m.Neg(x)), tmp_path)
    message = snugc("analyze", model, "--no-cascade", preexec_fn=cap)
    assert int(re.search(r"RAM +([\d,]+)", message)[1].replace(",", "")) >= 3 * 4 * 4 * 11_000**2


def test_offsets_past_4_gib_keep_their_bits(tmp_path):
    m = Model()
    x = declared(m, 1, 22_000, 22_000)
    outputs = [m.Softmax(m.Softmax(x)) for _ in range(4)]
    snugc("compile", saved(m.proto(*outputs), tmp_path), "-o", tmp_path, "--stream-input", preexec_fn=cap)
    assert "#define NET_OFFSET_TYPE uint64_t" in (tmp_path / "net_kernels.h").read_text()
    assert "net_offset bands" in (tmp_path / "net.c").read_text()
    call("gcc", "-fsyntax-only", *STRICT, tmp_path / "net.c")


def test_a_cycle_in_a_tflite_graph(tmp_path):
    m = tflite_model.Model(1)
    x = m.input((4,))
    a, b = m.like(x, (4,)), m.like(x, (4,))
    m.apply("ADD", [x, b], a, "Add")
    model = written(tmp_path / "model", m, m.apply("RELU", [a], b))
    assert "before it is written" in refusal(model, status=2)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 30}]\n" for n in range(20))
CHAIN = "".join(f"[Memory_Mode.{n or 'Shared_Sram'}]\ninherit=Memory_Mode.{n + 1}\n" for n in range(99))


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("t.yaml", lambda: LAUGHS, "1,000,000 values"),
        ("t.yaml", lambda: "memories: " + "[" * 1_000_000, "limit of 32"),
        ("t.yaml", lambda: "#\r\n" * 6_000_000, "16,777,216 bytes"),
        ("t.yaml", lambda: "#\r\n" * 5_000_000, "empty"),
        ("t.yaml", lambda: "cpu: &a {x: 1}\n" + "<<: *a\n" * 150_000, "no such key"),
        ("t.ini", lambda: CHAIN, "limit of 64"),
        ("t.ini", lambda: "[Memory_Mode.Shared_Sram]\ninherit=Memory_Mode.Shared_Sram", "in a circle"),
    ],
)
def test_target_files(name, text, limit, tmp_path):
    (tmp_path / name).write_bytes(text().encode())
    assert limit in refusal(DIGITS, "--target", tmp_path / name, status=2)
