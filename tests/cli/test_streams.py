"""--hop, --front-end and WAV files, on the models of examples/spoken-word."""

import json
import re
import wave

import numpy as np
import onnx
import onnxruntime
import pytest
from audio_front_end import front_end
from command_line import ROOT, run_example, snugc, tflm_output
from tflite_micro.python.tflite_micro import runtime

EXAMPLE = ROOT / "examples/spoken-word"
WORDS, LOG_MEL, YES = EXAMPLE / "words.tflite", EXAMPLE / "log_mel.onnx", EXAMPLE / "samples/yes.wav"
LISTENING = [WORDS, "--front-end", LOG_MEL, "--frame-step=320", "--hop=2"]
FRAME, STEP, FRAMES = 512, 320, 48


def samples_of(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def recorded(path, data, channels=1, width=2, rate=16000):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(data.tobytes())
    return path


def scores(folder, *arguments):
    snugc("run", *arguments, "-o", folder)
    return np.load(folder / "output0.npy")


def test_samples_go_in_and_scores_come_out(tmp_path):
    got = scores(tmp_path, *LISTENING, "-i", YES)
    stream = np.pad(samples_of(YES), (FRAME - STEP, 2 * STEP))
    session = onnxruntime.InferenceSession(LOG_MEL)
    frames = [stream[None, at : at + FRAME] for at in range(0, 2 * STEP * len(got), STEP)]
    features = np.concatenate(
        [np.zeros((1, FRAMES, 24), "f"), *(session.run(None, {"samples": f})[0] for f in frames)], 1
    )
    expected = [
        tflm_output(WORDS, features[:, at + 2 : at + 2 + FRAMES].copy()) for at in range(0, len(frames), 2)
    ]
    assert len(got) == 38
    # A feature that lies between two steps may be rounded either way.
    assert np.abs(got.astype(int) - expected).max() <= 4
    assert got[-1].argmax() == 1


def test_the_report_gives_the_work_for_each_hop(tmp_path):
    printed = snugc("compile", WORDS, "--hop=2", "-o", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    macs = 2 * 3 * 24 * 24 + 4 * 24 * 24 + 5 * 24 * 32 + 7 * 32 * 32 + 32 * 5
    assert report["window"] == {"rows": 48, "hop_rows": 2}
    assert report["inputs"][0]["shape"] == [1, 2, 24]
    assert report["executed_macs"] == macs
    assert f"{macs:,} are executed for each hop of 2" in printed + snugc("analyze", WORDS, "--hop=2")
    assert "#define NET_HOP_ROWS 2" in (tmp_path / "net.h").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--hop=3"], "These hops do: 2, 4, 6, 8 and each further multiple of 2 up to 46"),
        (["--hop=50"], "has 48 rows"),
        (["--hop=0"], "a whole number from 1"),
        (["--hop=1.5"], "a whole number from 1"),
        (["--frame-step=320"], "needs --front-end"),
        (["--front-end", ROOT / "examples/digits/digits.tflite"], "no number of those makes"),
        (["--front-end", "absent.onnx"], "absent.onnx"),
    ],
)
def test_a_stream_that_cannot_be_is_refused(flags, words):
    assert words in snugc("analyze", WORDS, *flags, status=2)


def test_a_front_end_runs_for_each_frame_of_a_whole_window():
    assert "agrees" in snugc("validate", WORDS, "--front-end", LOG_MEL, "--frame-step=320", "-i", YES)


def test_a_front_end_for_the_whole_window_slides_with_the_network(tmp_path):
    model = onnx.load(LOG_MEL)
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = FRAME + (FRAMES - 1) * STEP
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = FRAMES
    onnx.save(model, tmp_path / "whole.onnx")
    plan = [WORDS, "--front-end", tmp_path / "whole.onnx", f"--hop={2 * STEP}"]
    assert "agrees" in snugc("validate", *plan, "-i", YES)
    report = json.loads(snugc("analyze", *plan, "--json"))
    assert 15 * report["executed_macs"] < report["macs"]


def test_a_front_end_keeps_its_state_from_frame_to_frame(tmp_path):
    """TFLM's signal operators estimate the noise as they go."""
    (tmp_path / "front.tflite").write_bytes(front_end(FRAME, 24))
    flags = ["--front-end", tmp_path / "front.tflite", "--frame-step=320", "--hop=4", "--target=portable"]
    got = scores(tmp_path, WORDS, *flags, "-i", YES)
    stream = np.pad(samples_of(YES), (FRAME - STEP, 4 * STEP))
    interpreter = runtime.Interpreter.from_file(str(tmp_path / "front.tflite"), arena_size=1 << 20)
    features = [np.zeros(24)] * FRAMES
    for at in range(0, 4 * STEP * len(got), STEP):
        interpreter.set_input(stream[None, at : at + FRAME], 0)
        interpreter.invoke()
        features.append((interpreter.get_output(0)[0] + 128.0) * 26 / 256)
    windows = (np.float32([features[at : at + FRAMES]]) for at in range(4, 4 * len(got) + 1, 4))
    np.testing.assert_array_equal(got, [tflm_output(WORDS, window) for window in windows])
    assert len(np.unique(got, axis=0)) > 3


def test_sound_reads_alike_however_it_was_saved(tmp_path):
    samples = samples_of(YES)[12000:14000]
    wide = (samples.astype("<i4") << 8).view(np.uint8).reshape(-1, 4)[:, :3]
    np.save(tmp_path / "runs.npy", np.pad(samples, (0, 48)).reshape(4, 1, FRAME))
    plan = [LOG_MEL, "--executor=interpreter", "-i"]
    expected = scores(tmp_path / "out", *plan, tmp_path / "runs.npy")
    for file in (
        recorded(tmp_path / "mono.wav", samples),
        recorded(tmp_path / "STEREO.WAV", np.repeat(samples, 2), channels=2),
        recorded(tmp_path / "wide.wav", wide, width=3),
    ):
        np.testing.assert_array_equal(scores(tmp_path / "out", *plan, file), expected)
    fast = recorded(tmp_path / "fast.wav", samples, rate=44100)
    assert "44100 samples a second, not 16000" in snugc("run", *plan, fast, "-o", tmp_path / "out", status=2)
    np.testing.assert_array_equal(scores(tmp_path / "out", *plan, fast, "--sample-rate=44100"), expected)


def test_a_file_that_is_no_sound_for_the_model_is_refused(tmp_path):
    (tmp_path / "text.wav").write_text("not sound")
    run = ["run", "--executor=interpreter", "-o", tmp_path / "out", "-i"]
    assert "cannot read" in snugc(run[0], LOG_MEL, *run[1:], tmp_path / "text.wav", status=2)
    empty = recorded(tmp_path / "empty.wav", np.zeros(0, np.int16))
    assert "holds no sound" in snugc(run[0], LOG_MEL, *run[1:], empty, status=2)
    assert "--front-end names" in snugc(run[0], WORDS, *run[1:], YES, status=2)


def test_the_example_hears_its_words_and_no_other(tmp_path):
    printed = run_example("spoken-word", tmp_path)
    assert re.findall("Heard: .*", printed) == ["Heard: yes", "Heard: stop"]
