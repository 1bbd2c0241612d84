"""The names and sizes of a model's inputs and outputs."""

import json

import numpy as np
import onnx
import onnx_model
import pytest
from command_line import saved, snugc, written
from tflite_model import Model, schema


def named(**indices):
    return [schema.TensorMapT(name=name, tensorIndex=index) for name, index in indices.items()]


def two_signatures(path):
    def binary(name):
        m = Model(0)
        b, a = m.input((1, 4), "float32"), m.input((1, 4), "float32")
        y = m.apply(name, [a, b], m.tensor((1, 4), "float32"), name.title())
        m.to_bytes(y)
        return m, y

    (m, y), (other, _) = binary("SUB"), binary("ADD")
    other.graph.operators[0].opcodeIndex = 1
    m.file.operatorCodes += other.file.operatorCodes
    m.file.subgraphs.append(other.graph)
    m.file.signatureDefs = [
        schema.SignatureDefT(named(a=1, b=0), named(**{result: 2}), name, index)
        for index, (name, result) in enumerate([("sub", "difference"), ("add", "sum")])
    ]
    return written(path, m, y)


def test_ports_take_the_names_of_the_signature(tmp_path):
    model = two_signatures(tmp_path / "model.tflite")
    assert "--signature chooses another: 'add'" in snugc("compile", model, "-o", tmp_path)
    header = (tmp_path / "net.h").read_text()
    for macro in ("INPUT_B_INDEX 0", "INPUT_A_INDEX 1", "OUTPUT_DIFFERENCE_INDEX 0"):
        assert f"#define NET_{macro}\n" in header
    inputs = json.loads((tmp_path / "report.json").read_text())["inputs"]
    assert [(port["name"], port["tensor"]) for port in inputs] == [("b", "t0"), ("a", "t1")]
    snugc("analyze", model, "--shape=a=1x4", "--shape=t0=1x4")


def test_a_signature_is_chosen_by_name(tmp_path):
    model = two_signatures(tmp_path / "model.tflite")
    inputs = [saved(tmp_path / f"{value}.npy", np.full((1, 4), value, np.float32)) for value in (2, 5)]
    for name, result in (("sub", 3), ("add", 7)):
        snugc("run", model, "--signature", name, "-i", *inputs, "-o", tmp_path, "--executor=interpreter")
        assert (np.load(tmp_path / "output0.npy") == result).all()
    assert "the model has 'sub', 'add'" in snugc("analyze", model, "--signature=mul", status=2)


def test_a_tflite_image_of_free_size_needs_a_shape(tmp_path):
    m = Model(0)
    x = m.input((1, 1, 1, 3), "float32")
    y = m.apply("RELU", [x], m.like(x, x.shape))
    for tensor in m.graph.tensors:
        tensor.shapeSignature = [-1, -1, -1, 3]
    model = written(tmp_path / "model.tflite", m, y)
    assert "pass --shape t0=1x<size>x<size>x3" in snugc("analyze", model, status=2)
    assert "1x5x6x3" in snugc("analyze", model, "--shape=t0=1x5x6x3")


@pytest.mark.parametrize(("axis", "recurs"), [("time", False), ("seq_len", False), ("unk__1", True)])
def test_a_leading_axis_of_time_is_no_batch(axis, recurs, tmp_path):
    m = onnx_model.Model()
    x = m.input(7, 1, 3, declared=[axis, 1, 3])
    model = m.proto(m.RNN(x, m.values(1, 2, 3), m.values(1, 2, 2), hidden_size=2) if recurs else m.Relu(x))
    assert f"--shape {x}=<{axis}>x1x3" in onnx_model.error_of(model, tmp_path, status=2)


@pytest.mark.parametrize(("axis", "notes"), [("batch_size", 0), ("unk__1", 1)])
def test_a_batch_that_is_only_assumed_is_said_to_be(axis, notes, tmp_path):
    m = onnx_model.Model()
    assert (
        len(onnx_model.report_of(m.proto(m.Relu(m.input(1, 3, declared=[axis, 3]))), tmp_path)["notes"])
        == notes
    )


def test_a_model_and_its_data_may_be_links_into_one_folder(tmp_path):
    m = onnx_model.Model()
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    model = m.proto(m.MatMul(m.input(1, 64), m.values(64, 64)))
    onnx.save(model, tmp_path / "blobs/model.onnx", save_as_external_data=True, location="data")
    (tmp_path / "blobs/data").rename(tmp_path / "blobs/0af3")
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/model.onnx")
    (tmp_path / "snapshot/data").symlink_to("../blobs/0af3")
    snugc("compile", tmp_path / "snapshot/model.onnx", "-o", tmp_path / "out")
