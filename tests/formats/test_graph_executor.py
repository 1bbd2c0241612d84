"""The graph executor's files, run by a reader that is written from TVM's formats and limits."""

import ctypes
import io
import json
import struct

import numpy as np
import pytest
import stateful_models
import tflite_model
from command_line import DIGITS, SEVEN, STRICT, call, snugc, tflm_output, written
from onnx_model import Model, assert_close, reference, saved

DLTENSOR_HANDLE = 7


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


def read_params(path):
    file = io.BytesIO(path.read_bytes())

    def take(layout):
        return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

    magic, _, count = take("3Q")
    names = [file.read(*take("Q")).decode() for _ in range(count)]
    assert (magic, *take("Q")) == (0xF7E58D4F05049CB7, count)
    params = {}
    for name in names:
        magic, _, device, _, rank, code, bits, lanes = take("QQiiiBBH")
        assert (magic, device, lanes) == (0xDD5E40F096B4A13F, 1, 1)
        shape = take(f"{rank}q")
        params[name] = np.frombuffer(file.read(*take("q")), f"{'iuf'[code]}{bits // 8}").reshape(shape)
    assert not file.read()
    return params


def registered_functions(library):
    """As TVM's C runtime finds them."""
    library.TVMSystemLibEntryPoint.restype = ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p * 2))
    names, table = library.TVMSystemLibEntryPoint()[0][0]
    pointer = ctypes.c_void_p
    packed = ctypes.CFUNCTYPE(ctypes.c_int32, pointer, pointer, ctypes.c_int32, pointer, pointer, pointer)
    functions, at = {}, names + 2
    for address in (pointer * ctypes.c_uint16.from_address(names).value).from_address(table):
        name = ctypes.string_at(at)
        assert ctypes.cast(library[name.decode()], pointer).value == address
        functions[name.decode()], at = packed(address), at + len(name) + 1
    return functions


def execute(graph, params, sources, feeds, folder):
    """Returns the outputs, and the size of each storage."""
    assert set(graph) == {"nodes", "arg_nodes", "heads", "node_row_ptr", "attrs"}
    call("gcc", "-std=c99", *STRICT, "-shared", "-fPIC", *sources, "-lm", "-o", folder / "model.so")
    functions = registered_functions(ctypes.CDLL(folder / "model.so"))
    shapes, types, ids = (graph["attrs"][key][1] for key in ("shape", "dltype", "storage_id"))
    # The limits of TVM's C runtime.
    assert all(shapes) and max(ids) < len(graph["nodes"])
    assert all(len(node["name"]) < 119 for node in graph["nodes"])
    sizes = [
        int(np.prod(shape)) * np.dtype(dtype).itemsize for shape, dtype in zip(shapes, types, strict=True)
    ]
    storages = [max(size for size, i in zip(sizes, ids, strict=True) if i == n) for n in range(max(ids) + 1)]
    pools = [np.full(size + 16, 0xA5, "uint8") for size in storages]
    tensors = [pools[ids[i]][: sizes[i]].view(types[i]).reshape(shapes[i]) for i in range(len(ids))]
    first = graph["node_row_ptr"]

    for index in graph["arg_nodes"]:
        tensors[first[index]][...] = (feeds | params)[graph["nodes"][index]["name"]]
    for index, node in enumerate(graph["nodes"]):
        if node["op"] == "null":
            continue
        entries = [first[n] + i for n, i, _ in node["inputs"]] + list(range(first[index], first[index + 1]))
        assert len(entries) == int(node["attrs"]["num_inputs"]) + int(node["attrs"]["num_outputs"])
        described = [
            DLTensor(x.ctypes.data, (1, 0), x.ndim, 0, 8 * x.itemsize, 1, (ctypes.c_int64 * x.ndim)(*x.shape))
            for x in (tensors[entry] for entry in entries)
        ]
        values = (ctypes.c_void_p * len(entries))(*map(ctypes.addressof, described))
        codes = (ctypes.c_int32 * len(entries))(*[DLTENSOR_HANDLE] * len(entries))
        function = functions[node["attrs"]["func_name"]]
        assert function(values, codes, len(entries) - 1, None, None, None) != 0
        assert function(values, codes, len(entries), None, None, None) == 0
    assert all((pool[-16:] == 0xA5).all() for pool in pools)
    return [tensors[first[n] + i] for n, i, _ in graph["heads"]], storages


@pytest.mark.parametrize("goal", ["size", "speed"])
def test_an_archive_runs_in_the_storage_that_it_reports(goal, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--format=mlf", "--executor=graph", "--optimize", goal)
    call("tar", "-xf", "default.tar", cwd=tmp_path)
    module = json.loads((tmp_path / "metadata.json").read_text())["modules"]["default"]
    main, sids = module["memory"]["functions"]["main"][0], module["memory"]["sids"]
    graph = json.loads((tmp_path / "executor-config/graph/default.graph").read_text())
    outputs, storages = execute(
        graph,
        read_params(tmp_path / "parameters/default.params"),
        tmp_path.glob("codegen/host/src/*.c"),
        dict.fromkeys(main["inputs"], np.load(SEVEN)),
        tmp_path,
    )
    assert_close(outputs, [tflm_output(DIGITS, np.load(SEVEN))])
    assert [(sid["storage_id"], sid["size_bytes"]) for sid in sids] == list(enumerate(storages))
    inner = [sid["size_bytes"] for sid in sids[:-1] if "input_binding" not in sid]
    assert len(inner) < len(graph["nodes"]) - len(graph["arg_nodes"]), "layers take turns in storages"
    assert main["workspace_size_bytes"] == sum(-(-size // 4) * 4 for size in inner)


def test_loose_files_hold_every_kind_of_task(tmp_path):
    m = Model()
    x, steps = m.input(2, 3, 6, 6), m.input(4, 1, 5)
    y = m.Relu(m.conv(x, 3, 8))
    sequence, _, cell = m.LSTM(steps, m.values(1, 12, 5), m.values(1, 12, 3), hidden_size=3, outputs=3)
    model = m.proto(y, m.GlobalAveragePool(m.Sub(m.values(8, 1, 1), y)), sequence, cell, m.Identity(steps))
    snugc("compile", saved(model, tmp_path), "-o", tmp_path, "--executor=graph")
    graph = json.loads((tmp_path / "net.graph.json").read_text())
    outputs, _ = execute(graph, read_params(tmp_path / "net.params"), tmp_path.glob("*.c"), m.feeds, tmp_path)
    assert_close(outputs, reference(model, m.feeds))


def test_a_small_graph_stays_within_the_limits_of_the_c_runtime(tmp_path):
    """It has long names, a scalar, and more storages than nodes."""
    m = Model(prefix="n" * 300)
    steps, hidden, cell = m.input(8, 1, 5), m.input(1, 1, 6), m.input(1, 1, 6)
    results = m.LSTM(
        steps, m.values(1, 24, 5), m.values(1, 24, 6), "", "", hidden, cell, hidden_size=6, outputs=3
    )
    model = m.proto(*results, m.Relu(m.input()))
    snugc("compile", saved(model, tmp_path), "-o", tmp_path, "--executor=graph", "--name", "m" * 64)
    graph = json.loads(next(tmp_path.glob("*.graph.json")).read_text())
    assert graph["nodes"][-1]["name"].startswith("unused")
    feeds = dict(zip((node["name"] for node in graph["nodes"]), m.feeds.values(), strict=False))
    outputs, _ = execute(
        graph, read_params(next(tmp_path.glob("*.params"))), tmp_path.glob("*.c"), feeds, tmp_path
    )
    expected = reference(model, m.feeds)
    assert_close(outputs, [*expected[:3], expected[3].reshape(1)])


def test_state_is_refused(tmp_path):
    m = tflite_model.Model(1)
    model = written(tmp_path / "model", m, stateful_models.MODELS["lstm_int8"](m))
    assert "has state" in snugc("compile", model, "-o", tmp_path / "out", "--executor=graph", status=3)
