"""The self-test and --port with many models and plans, and what they refuse. A process is the board."""

import json
import os
import random
import subprocess
import threading

import numpy as np
import pytest
import stateful_models
from boards import PATIENT, Firmware, Noise, relay, terminal
from command_line import DIGITS, SNUGC, call, copying_model, saved, snugc, written
from onnx_model import Model as OnnxModel
from onnx_model import saved as saved_model
from test_mixed_flags import NOT_FOR_TVM, PLANS, TIGHT, draw_model, is_long, succeeds
from test_ops import HALVING
from tflite_model import Model, as_list

SEEDS = int(os.environ.get("SNUGC_BOARD_SEEDS", "3"))


def check_passes(firmware):
    assert firmware.self_test().endswith("\nPASS\n")
    with firmware.port() as device:
        assert firmware.ask("validate", device).endswith(" passes.\n")


def float_model(folder):
    m = OnnxModel()
    return saved_model(m.proto(m.conv(m.Relu(m.conv(m.input(1, 3, 12, 12), 3, 8)), 8, 2)), folder)


@pytest.fixture(scope="module")
def floats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("floats")
    (folder / "tight.yaml").write_text(TIGHT.replace("cortex-m55", "portable"))
    return Firmware(
        folder / "c",
        float_model(folder),
        "--stream-input",
        "--optimize=speed",
        f"--target={folder}/tight.yaml",
    )


@pytest.mark.parametrize("seed", [seed for seed in range(SEEDS) if not is_long(seed)])
def test_random_models_and_plans(seed, tmp_path):
    draw = random.Random(seed)
    model = draw_model(draw, seed, tmp_path)
    (tmp_path / "tight.yaml").write_text(TIGHT.replace("cortex-m55", "portable"))
    cpu = draw.choice(["portable", "cortex-m4", "cortex-m55"]) if seed % 4 == 3 else "portable"
    plan = [flag for flag in PLANS + NOT_FOR_TVM if draw.random() < 0.25]
    plan += [f"--target={tmp_path / 'tight.yaml' if cpu == 'portable' and draw.random() < 0.3 else cpu}"]
    # Random inputs may lead to an index that does not exist.
    if succeeds(
        "compile", model, *plan, "--self-test", "-o", tmp_path / "c", refusals=["is given the index"]
    ):
        check_passes(Firmware(tmp_path / "c", model, *plan, cpu=cpu, cc_flags=["-DNET_LINK_WEIGHTS"]))


def test_state_lasts_from_run_to_run_and_no_longer(tmp_path):
    m = Model(1)
    model = written(tmp_path / "model.tflite", m, as_list(stateful_models.MODELS["svdf_int8"](m)))
    firmware = Firmware(tmp_path / "c", model)
    assert "8 stored runs" in firmware.self_test()
    shape = json.loads((tmp_path / "c/report.json").read_text())["inputs"][0]["shape"]
    inputs = ["-i", saved(tmp_path / "x.npy", np.stack([m.values(shape, "int8")] * 4))]
    snugc("run", model, *inputs, "-o", tmp_path / "right", "--executor=interpreter")
    right = np.load(tmp_path / "right/output0.npy")
    assert not np.array_equal(right[0], right[1])
    with firmware.port() as device, relay(device, Noise(1), Noise(2)) as noisy:
        assert "In each of 8 consecutive runs" in firmware.ask("validate", noisy)
        firmware.ask("run", noisy, *inputs, "-o", tmp_path / "out")
    np.testing.assert_array_equal(np.load(tmp_path / "out/output0.npy"), right)


def test_floats_in_several_memories(floats):
    report = json.loads((floats.folder / "report.json").read_text())
    assert all(memory["bytes"] > 0 for memory in report["memories"])
    assert "No cycles were measured" in floats.self_test()
    noises = Noise(3), Noise(4)
    with floats.port() as device, relay(device, *noises) as noisy:
        assert "No cycles were measured" in floats.ask("validate", noisy)
    assert all(len(noise.done) == 3 for noise in noises)

    last = report["constants"][-1]
    sign = last["offset"] + last["bytes"] // 8 * 4 + 3
    assert "output 0 differs" in floats.self_test(floats.with_wrong_weight("self_test", sign), status=1)
    with floats.port(floats.with_wrong_weight("agent", sign)) as device:
        assert f'conv2d "{last["name"]}"' in floats.ask("validate", device, status=1)


def test_a_board_must_hold_this_model_and_plan(floats):
    with floats.port() as device:
        assert "holds another model" in snugc("validate", DIGITS, "--port", device, PATIENT, status=2)
        message = snugc("validate", floats.plan[0], "--port", device, PATIENT, status=2)
        assert "another plan" in message
        assert "the board has:    --target tight.yaml, streamed input" in message
        assert "nothing to measure with" in floats.ask("validate", device, "--profile", status=2)


def test_a_reset_is_noticed(floats):
    with floats.port(RESETS_AFTER="5") as device:
        assert "was reset" in floats.ask("validate", device, status=2)
        floats.ask("validate", device)


def test_a_run_that_is_abandoned_does_no_harm(floats):
    is_midway, passed = threading.Event(), bytearray()

    def until_midway(data):
        passed.extend(data)
        if len(set(bytes(passed).split(b"\x7e"))) < 6:
            return data
        is_midway.set()
        return b""

    with floats.port() as device:
        with relay(device, until_midway, bytes) as cut:
            process = subprocess.Popen([SNUGC, "validate", *floats.plan, "--port", cut, PATIENT])
            while not is_midway.wait(0.1):
                assert process.poll() is None
            process.kill()
            process.wait()
        floats.ask("validate", device)


def test_custom_operators_have_only_the_agent(tmp_path):
    m = Model(1)
    half = m.apply("CUSTOM", [m.input((2, 3))], m.tensor((2, 3), "float32"))
    m.file.operatorCodes[-1].customCode, m.graph.operators[-1].customOptions = "Half", [5]
    model = written(tmp_path / "model.tflite", m, m.apply("NEG", [half], m.like(half, half.shape)))
    assert "--agent" in snugc("compile", model, "--custom-ops", "--self-test", "-o", tmp_path / "c", status=3)
    (tmp_path / "half.c").write_text(HALVING)
    firmware = Firmware(tmp_path, model, "--custom-ops", compile_flags=["--agent"])
    with firmware.port() as device:
        assert "only --expect checks them" in firmware.ask("validate", device)


OWN_FIRMWARE = """#include <stdio.h>
#include "eye_board.h"
static uint8_t arena[EYE_ARENA_BYTES] EYE_ARENA_ATTRIBUTES;
static void print(const char *text) { fputs(text, stdout); }
uint32_t count(void) {
  static uint32_t now = 0xfffffff0;
  return now += 1000;
}
int main(int words, char **word) {
  return eye_self_test_in(&(eye_context){.arena = words > 1 ? 0 : arena}, print);
}
"""


def test_firmware_may_bring_its_own_memory_and_counter(tmp_path):
    plan = [copying_model(tmp_path / "model.tflite", (1, 4, 4, 2)), "--name=eye", "--target=portable"]
    snugc("compile", *plan, "-o", tmp_path / "plain")
    snugc("compile", *plan, "-o", tmp_path / "c", "--self-test")
    for source in (tmp_path / "plain").glob("*.[ch]"):
        assert source.read_text() == (tmp_path / "c" / source.name).read_text()
    assert "eye_self_test.c" in (tmp_path / "c/CMakeLists.txt").read_text()
    (tmp_path / "c/main.c").write_text(OWN_FIRMWARE)
    call("cc", "-DEYE_CYCLE_COUNTER=count", *tmp_path.glob("c/*.c"), "-o", tmp_path / "test")
    printed = call(tmp_path / "test").stdout
    assert ["the", "whole", "run", "1,000"] in [line.split()[:4] for line in printed.splitlines()]
    assert call(tmp_path / "test", "no arena", status=1).stdout.endswith("the model returned -1.\nFAIL\n")


def test_ports_that_have_no_agent(tmp_path):
    words = ["validate", copying_model(tmp_path / "model.tflite", (1, 4)), "--port"]
    with terminal() as (_, device):
        assert "no agent answered" in snugc(*words, device, "--timeout=0.2", status=2)
        assert "12345 baud" in snugc(*words, device, "--baud=12345", status=2)
    (tmp_path / "file").write_text("mine")
    for path in tmp_path / "file", tmp_path / "missing", tmp_path:
        assert "as a serial port" in snugc(*words, path, status=2)
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("validate --baud=9600", "need --port"),
        ("validate --profile", "needs --port"),
        ("validate --port=none --baud=0", "cannot be 0"),
        ("validate --port=none --write-target=new.yaml", "needs --profile"),
        ("validate --port=none --profile --write-target=mine.yaml", "would be lost"),
        ("run --port=none --executor=interpreter -o out -i x.npy", "cannot go with"),
        ("compile -o out -i x.npy", "need --self-test"),
        ("compile -o out --self-test --format=mlf", "--format c"),
    ],
)
def test_flags_that_contradict(words, cause, tmp_path):
    (tmp_path / "mine.yaml").write_text("cpu: cortex-m4")
    command, *flags = words.split()
    assert cause in snugc(command, DIGITS, *flags, status=2, cwd=tmp_path)
