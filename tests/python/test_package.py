"""The Python package gives what the command gives."""

import json
import threading
import time

import numpy as np
import pytest
import snugc
from command_line import DIGITS, ROOT, SEVEN, contents, tflm_output
from command_line import snugc as command

NPU = ROOT / "examples/accelerator/small_npu.yaml"


@pytest.mark.parametrize("model", [DIGITS, str(DIGITS), DIGITS.read_bytes()], ids=["path", "text", "bytes"])
def test_a_report_is_the_commands(model):
    report = snugc.analyze(
        model, target="cortex-m4", ram="8K", stream_input=True, no_cascade=False, disable=["fusion"]
    )
    flags = ["--target=cortex-m4", "--ram=8K", "--stream-input", "--disable=fusion"]
    assert report.json == json.loads(command("analyze", DIGITS, "--json", *flags))
    assert str(report) == command("analyze", DIGITS, *flags)
    assert report.ram_bytes == report.memories[0].bytes <= 8192
    assert (report.inputs[0].shape, report.inputs[0].zero_point) == ([1, 64, 64, 1], -128)


def test_a_cameras_options_are_the_commands():
    frame = np.load(SEVEN).view(np.uint8) ^ 128
    camera = {"image": "gray:64x64", "image_mean": [0], "image_std": 255, "output_type": "uint8"}
    paced = {"line_rate": 7200, "clock": "64MHz", "headroom": 10, "stream_output": True}
    (scores,) = snugc.run(DIGITS, frame, **camera, **paced)
    np.testing.assert_array_equal(scores, tflm_output(DIGITS, np.load(SEVEN)).view(np.uint8) ^ 128)
    with pytest.raises(snugc.InvalidInput, match="takes gray"):
        snugc.analyze(DIGITS, image="gray:64x64", image_mean=(1, 2, 3))


@pytest.mark.parametrize("options", [{}, {"format": "mlf"}, {"weights": "bin", "name": "eye"}])
def test_the_files_are_the_commands(options, tmp_path):
    report = snugc.compile(DIGITS, tmp_path / "ours", **options)
    command(
        "compile", DIGITS, "-o", tmp_path / "its", *(f"--{name}={value}" for name, value in options.items())
    )
    assert contents(tmp_path / "ours") == contents(tmp_path / "its")
    assert {*report.files} <= {*contents(tmp_path / "ours")}


@pytest.mark.parametrize("options", [{}, {"executor": "interpreter"}, {"target": "cortex-m55"}])
def test_arrays_run_in_any_order_of_axes_and_several_at_once(options):
    frames = np.stack([np.load(SEVEN), np.load(SEVEN)[:, ::-1]])
    (scores,) = snugc.run(DIGITS, np.asfortranarray(frames), **options)
    np.testing.assert_array_equal(scores, [tflm_output(DIGITS, frame) for frame in frames], strict=True)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: snugc.analyze("none.tflite"), snugc.InvalidInput, "none.tflite"),
        (lambda: snugc.analyze(b"\xff no model"), snugc.InvalidInput, "model"),
        (lambda: snugc.analyze(DIGITS, ram=100), snugc.DoesNotFit, "100 bytes"),
        (lambda: snugc.analyze(DIGITS, rom=100), snugc.InvalidInput, "no option '--rom'"),
        (lambda: snugc.analyze(DIGITS, ram=True), snugc.InvalidInput, "--ram needs a value"),
        (lambda: snugc.analyze(DIGITS, stream_input="no"), snugc.InvalidInput, "true or false"),
        (lambda: snugc.analyze(DIGITS, target="cortex-m5"), snugc.InvalidInput, "cortex-m55"),
        (lambda: snugc.run(DIGITS), snugc.InvalidInput, "1 input, but 0 arrays"),
        (lambda: snugc.run(DIGITS, np.zeros((1, 64, 64, 1))), snugc.InvalidInput, "array 0 holds float64"),
        (lambda: snugc.allocate([(2, 2, 8)]), snugc.InvalidInput, "buffer 0"),
        (lambda: snugc.allocate([(0, 2, 8), (1, 3, 8)], capacity=15), snugc.DoesNotFit, "at least 16"),
    ],
)
def test_a_failure_has_its_type_and_its_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_an_exploration_is_the_commands():
    exploration = snugc.explore(DIGITS.read_bytes(), NPU, objective="energy", set={"array.sizes": (4, 16)})
    flags = ["--accelerator", NPU, "--objective=energy", "--set=array.sizes=4x16", "--json"]
    assert exploration.json == json.loads(command("explore", DIGITS, *flags)) | {"workload": "model"}
    assert exploration.energy_pj == pytest.approx(sum(layer.energy_pj for layer in exploration.layers))


def test_buffers_take_turns_and_keep_their_constraints():
    buffers = [(0, 2, 8), (2, 4, 8), snugc.Buffer(0, 4, 4, offset=0), snugc.Buffer(0, 1, 1, alignment=16)]
    allocation = snugc.allocate(buffers)
    assert (allocation.height_bytes, allocation.proved_optimal, allocation.offsets[2:]) == (17, True, [0, 16])


def test_a_notebook_gets_the_page_in_a_frame():
    frame = snugc.explore(DIGITS, NPU)._repr_html_()
    assert frame.startswith('<iframe sandbox="allow-scripts"')
    assert (frame.count("<"), "&lt;!doctype html&gt;" in frame) == (2, True)


def test_other_threads_run_meanwhile():
    thread, turns = threading.Thread(target=snugc.analyze, args=[DIGITS]), 0
    thread.start()
    while thread.is_alive():
        time.sleep(0)  # with the lock held, there would be a turn or two before the call and after it
        turns += 1
    assert turns > 50
