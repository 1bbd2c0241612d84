"""TensorFlow Lite Micro runs what --format tflite writes."""

import json
import re

import numpy as np
import pytest
from audio_front_end import front_end
from command_line import DIGITS, snugc, written
from corpus import FOLDER, entries, needs_corpus
from random_models import MODELS
from tflite_micro.python.tflite_micro import runtime
from tflite_model import Model, schema

BEYOND_TFLM = ("_u8", "_f16", "_hybrid")
RUNNABLE = [
    name
    for name, entry in entries().items()
    if entry["file"].endswith(".tflite") and "probe" not in entry and not name.endswith(BEYOND_TFLM)
]


def under_tflm(path, capfd):
    """Its outputs, and the part of the arena that is planned."""
    graph = schema.Model.GetRootAs(path.read_bytes()).Subgraphs(0)
    interpreter = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=1 << 24)
    for index in range(graph.InputsLength()):
        details = interpreter.get_input_details(index)
        values = np.random.default_rng(index).integers(0, 100, details["shape"])
        interpreter.set_input(values.astype(details["dtype"]), index)
    interpreter.invoke()
    interpreter.print_allocations()
    head_bytes = int(re.search(r"Arena allocation head (\d+) bytes", capfd.readouterr().err)[1])
    return [interpreter.get_output(index).tobytes() for index in range(graph.OutputsLength())], head_bytes


def planned(model, folder):
    snugc("compile", model, "-o", folder, "--format=tflite")
    return folder / "net.tflite"


def test_a_stale_plan_is_replaced_and_all_else_kept(tmp_path, capfd):
    once = planned(DIGITS, tmp_path / "once")
    model = schema.Model.GetRootAs(stale := bytearray(once.read_bytes()))
    model.Buffers(model.BuffersLength() - 1).DataAsNumpy()[12:] = 0
    (tmp_path / "stale.tflite").write_bytes(stale)
    twice = planned(tmp_path / "stale.tflite", tmp_path / "twice")

    outputs, head_bytes = under_tflm(twice, capfd)
    assert outputs == under_tflm(DIGITS, capfd)[0]
    assert head_bytes == json.loads((tmp_path / "twice/report.json").read_text())["memories"][0]["bytes"]
    before, after = (schema.ModelT.InitFromPackedBuf(path.read_bytes()) for path in (DIGITS, twice))
    assert [m.name for m in after.metadata] == [
        *(m.name for m in before.metadata),
        b"OfflineMemoryAllocation",
    ]
    assert after.description == before.description
    assert len(after.signatureDefs or []) == len(before.signatureDefs or [])
    snugc("analyze", twice, "--no-cascade")


def check_plan(model, folder, capfd):
    """Returns the planned bytes."""
    (expected, before_bytes), (outputs, after_bytes) = (
        under_tflm(m, capfd) for m in (model, planned(model, folder))
    )
    arena = json.loads((folder / "report.json").read_text())["memories"][0]
    assert outputs == expected
    assert (arena["earlier_bytes"], arena["bytes"]) == (before_bytes, after_bytes)
    assert after_bytes <= before_bytes
    return after_bytes


@pytest.mark.parametrize("name", ["mean", "network", "reshapes", "transposed_conv"])
def test_the_figures_are_tflms_own(name, tmp_path, capfd):
    for seed in range(8):
        m = Model(seed)
        check_plan(written(tmp_path / "model.tflite", m, MODELS[name](m)), tmp_path, capfd)


def test_the_figures_count_the_scratch_of_a_transform(tmp_path, capfd):
    (tmp_path / "model.tflite").write_bytes(front_end())
    check_plan(tmp_path / "model.tflite", tmp_path, capfd)


@needs_corpus
@pytest.mark.parametrize("name", RUNNABLE)
def test_no_real_model_changes_or_grows(name, tmp_path, capfd):
    after_bytes = check_plan(FOLDER / entries()[name]["file"], tmp_path, capfd)
    assert name != "vww" or after_bytes <= 55_296
