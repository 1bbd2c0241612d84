"""The forms that a file may take, and what is said about one that is of no use."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_model import Model, assert_close, call, check, declare, error_of, reference, report_of, run, saved


def small_network():
    m = Model()
    x = m.conv(m.input(1, 2, 6, 5), 2, 4)
    x = m.MaxPool(m.Add(m.Relu(x), x), kernel_shape=[2, 2], pads=[0, 1, 1, 0])
    x = m.Pad(m.Resize(m.Slice(x, [1], [4], [2], [2]), "", np.float32([1, 1, 2, 1])), [0, 0, 1, 0] * 2)
    return m, m.Softmax(m.Gemm(m.Reshape(m.Transpose(x, perm=[0, 2, 1, 3]), [1, -1]), m.values(120, 1)))


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "dtype",
    [
        *["float32", "float16", "float64", "int8", "uint8", "int16", "int32", "int64", "bool"],
        ml_dtypes.bfloat16,
        ml_dtypes.int4,
        ml_dtypes.uint4,
    ],
)
def test_constants_of_each_type(dtype, raw, tmp_path):
    name = np.dtype(dtype).name
    numbers = [1, 0, 7, 3, 15 if name.startswith("u") else -8]
    numbers += [0.375, 2**-20, -np.inf, 60000] if "float" in name else []
    values = np.array(numbers).astype(dtype)
    m = Model()
    number = helper.np_dtype_to_tensor_dtype(values.dtype)
    m.initializers.append(
        onnx.numpy_helper.from_array(values, "c")
        if raw
        else helper.make_tensor("c", number, values.shape, values)
    )
    assert bool(m.initializers[0].raw_data) == raw
    (got,) = run(m.proto(m.Cast(m.Slice("c", [1], [99]), to=TensorProto.FLOAT)), [], tmp_path)
    np.testing.assert_array_equal(got, values[1:].astype(np.float32))


def test_nodes_out_of_order_and_initialisers_as_inputs(tmp_path):
    m, y = small_network()
    expected = reference(m.proto(y, m.nodes[-2].output[0]), m.feeds)
    outputs = [y, m.nodes[-2].output[0]]
    m.nodes.reverse()
    m.inputs[:0] = [helper.make_tensor_value_info(x.name, x.data_type, x.dims) for x in m.initializers]
    assert_close(run(m.proto(*outputs), m.feeds.values(), tmp_path), expected)


def test_outputs_that_are_inputs_or_constants_keep_their_names(tmp_path):
    m = Model()
    x = m.input(3)
    y = m.Relu(x)
    outputs = [m.Identity(x), y, m.Identity(y), m.Identity(m.values(2))]
    report = report_of(check(m, outputs, tmp_path), tmp_path)
    assert [port["name"] for port in report["inputs"] + report["outputs"]] == [x, *outputs]


def external_model(folder, **link):
    m = Model()
    weights = m.values(3, 2)
    y = m.MatMul(m.input(1, 3), weights)
    expected = reference(m.proto(y), m.feeds)
    tensor = m.initializers[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in ({"offset": 5} | link).items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "model/data").mkdir(parents=True)
    for path in ["model/data/weights", "outside"]:
        (folder / path).write_bytes(b"12345" + weights.tobytes())
    (folder / "model/in").symlink_to("data/weights")
    (folder / "model/out").symlink_to("../outside")
    (folder / "model/up").symlink_to("..")
    return saved(m.proto(y), folder / "model"), m.feeds.values(), expected


@pytest.mark.parametrize("location", ["data/weights", "./in"])
def test_external_data(location, tmp_path):
    path, inputs, expected = external_model(tmp_path, location=location)
    assert_close(run(path, inputs, tmp_path), expected)


@pytest.mark.parametrize(
    "location", ["../outside", "data/../../outside", "{}/outside", "out", "up/outside", ""]
)
def test_external_data_stays_in_the_folder(location, tmp_path):
    path, _, _ = external_model(tmp_path, location=location.format(tmp_path))
    assert "not inside the model's folder" in error_of(path, tmp_path, status=2)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"offset": 6}, "has only 29"),
        ({"offset": 2**63 - 1}, "has only 29"),
        ({"offset": -1}, "has the offset '-1'"),
        ({"length": "2x"}, "has the length '2x'"),
        ({"length": 20}, "needs 24 bytes of data and has 20"),
        ({"location": "data"}, "it is a directory"),
    ],
)
def test_unsound_external_data(link, message, tmp_path):
    path, _, _ = external_model(tmp_path, **{"location": "in"} | link)
    assert message in error_of(path, tmp_path, status=2)


def assert_only_analyzes(path, folder, message):
    report = report_of(path, folder)
    result = call("compile", path, "-o", folder / "c")
    assert result.returncode == 2
    assert "is missing: " + message in result.stderr
    assert not (folder / "c").exists()
    return report


def test_a_model_without_its_weights(tmp_path):
    path, _, _ = external_model(tmp_path, location="gone")
    assert assert_only_analyzes(path, tmp_path, "there is no file 'gone'")["macs"] == 6


@pytest.mark.parametrize(
    ("name", "layers", "adds", "macs"),
    [
        ("alexnet", 8, None, 654_560_384),
        ("resnet18", 21, 8, 1_814_073_344),
        ("mobilenetv2", 53, 10, 300_774_272),
    ],
)
def test_workloads_without_weights(name, layers, adds, macs, tmp_path):
    if "SNUGC_CORPUS" not in os.environ:
        pytest.skip("SNUGC_CORPUS is not set")
    path = Path(os.environ["SNUGC_CORPUS"]) / f"accelerators/workload/{name}.onnx"
    report = assert_only_analyzes(path, tmp_path, "there is no file")
    assert sum(operator["macs"] > 0 for operator in report["operators"]) == layers
    assert adds in (None, [operator["type"] for operator in report["operators"]].count("add"))
    assert report["macs"] == macs


def test_free_axes(tmp_path):
    m = Model()
    image = m.input(2, 3, 4, 5, declared=["batch", 3, "height", None])
    state = m.input(1, 2, declared=[1, "batch"])
    model = check(m, [m.Relu(image), m.Relu(state)], tmp_path, "--shape", "v1=2x3x4x5")
    assert "pass --shape v1=1x3x<height>x<size>\n" in error_of(model, tmp_path, status=2)
    for shape, message in [
        ("v1=2x4x4x5", "but the model declares ?x3x?x?"),
        ("v1=2x3", "but the model declares ?x3x?x?"),
        ("image=2x3", "the model's inputs are 'v1', 'v2'"),
        ("v1=2x0", "--shape takes NAME="),
        ("2x3", "--shape takes NAME="),
    ]:
        assert message in error_of(model, tmp_path, "--shape", shape, status=2)


def test_a_free_batch_is_one(tmp_path):
    m = Model()
    check(m, m.Add(m.input(1, 3, declared=["n", 3]), m.input(2, 1, 3, declared=[2, "n", 3])), tmp_path)


def test_all_that_is_unsupported_is_listed_at_once(tmp_path):
    m = Model()
    x = m.input(1, 2, 4, 4)
    known = m.Asinh(x)
    m.declarations.append(declare(known, [1, 2, 4, 4]))
    unknown = m.Relu(m.Odd(m.Relu(known, colour="red"), domain="local"))
    m.Acosh(x)
    outputs = [
        m.Det(unknown),
        m.Pad(x, [0] * 8, mode="mirror\n"),
        m.Relu(x, x),
        m.Cast(x, to=TensorProto.UINT32),
    ]
    lines = error_of(m.proto(*outputs), tmp_path, status=3).splitlines()
    assert lines[1:-1] == [
        "  node 0, Asinh 'v2': snugc has no such operator",
        "  node 1, Relu 'v3': snugc does not know its attribute 'colour'",
        "  node 2, local.Odd 'v4': snugc has no such operator",
        "  node 5, Det 'v7': snugc has no such operator",
        "  node 6, Pad 'v9': its mode is 'mirror\\x0a'; snugc has constant, reflect, edge, wrap",
        "  node 7, Relu 'v10': snugc cannot use its input 1, 'v1'",
        "  node 8, Cast 'v11': snugc has no element type uint32",
    ]


@pytest.mark.parametrize("opset", [6, 30])
def test_other_opsets(opset, tmp_path):
    m = Model(opset)
    assert f"it uses opset {opset}" in error_of(m.proto(m.Relu(m.input(2))), tmp_path, status=3)


def test_graphs_that_make_no_sense(tmp_path):
    def message(*nodes, output="y"):
        m = Model()
        m.input(2)
        m.nodes += [helper.make_node("Add", inputs, [name]) for name, *inputs in nodes]
        return error_of(m.proto(output), tmp_path, status=2)

    assert "has a cycle: node 1" in message(("y", "a", "a"), ("a", "v1", "b"), ("b", "a", "v1"))
    assert "'b' is no input, initialiser or output" in message(("y", "v1", "b"))
    assert "'y' has a value already" in message(("y", "v1", "v1"), ("y", "v1", "v1"))
    assert "its input 1 is missing" in message(("y", "v1"))
    assert "it is declared 3 but is 2" in message(("y", "v1", "v1"), output=declare("y", [3]))


def field(number, payload):
    head, size = bytearray([number << 3 | 2]), len(payload)
    while size >= 128:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + payload


def test_deeply_nested_graphs(tmp_path):
    graph = b""
    for _ in range(3000):
        graph = field(1, field(5, field(6, graph)))
    assert "nested more than 32 deep" in error_of(b"\x08\x09" + field(7, graph), tmp_path, status=3)


def test_a_file_that_is_cut_short(tmp_path):
    m, y = small_network()
    model = m.proto(y)
    del model.opset_import[1:]
    whole = model.SerializeToString()
    for size in [*range(3, len(whole), 97), *range(len(whole) - 7, len(whole))]:
        assert "cut short" in error_of(whole[:size], tmp_path, status=2)


def test_damaged_files_never_crash(tmp_path):
    m, y = small_network()
    whole = m.proto(y).SerializeToString()
    np.save(tmp_path / "input.npy", *m.feeds.values())
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[m.random.integers(len(whole))] = m.random.choice([0, 1, 2, 7, 127, 255])
        path = saved(bytes(damaged), tmp_path)
        result = call(
            "run", path, "-i", tmp_path / "input.npy", "-o", tmp_path / "out", "--executor", "interpreter"
        )
        assert result.returncode in (0, 2, 3), result.stderr
