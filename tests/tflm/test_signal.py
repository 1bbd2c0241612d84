"""The signal operators against TensorFlow Lite Micro over consecutive runs, and against real arithmetic."""

import json
import math
import os
from pathlib import Path

import audio_front_end as audio
import numpy as np
import pytest
from command_line import saved, snugc, written
from stateful_models import typed
from test_state import tflm_runs
from tflite_model import Model, as_list

SEEDS = int(os.environ.get("SNUGC_TFLM_SEEDS", "25"))
RUNS = 12
LENGTHS = [4, 6, 8, 10, 16, 30, 64, 100, 128, 400, 480, 512]


def snugc_runs(path, inputs, output_count, *flags):
    files = [saved(path.parent / f"input{index}.npy", values) for index, values in enumerate(inputs)]
    snugc("run", path, "-o", path.parent / "out", *flags, "-i", *files)
    return [np.load(path.parent / f"out/output{index}.npy") for index in range(output_count)]


def of_any_size(model, shape, dtype):
    """Each run has its own loudness. Unsigned values differ in their length in bits."""
    values = model.values(shape, dtype)
    if values.dtype.kind == "f":
        return values
    bits_shape = shape if values.dtype.kind == "u" else (shape[0], *[1] * (len(shape) - 1))
    bits = model.rng.integers(0, 8 * values.itemsize, bits_shape) * model.rng.integers(0, 2, bits_shape)
    # Where TFLM's sums of int32 would overflow, it has no defined result.
    return values >> np.maximum(bits, 2 if dtype == "int32" else 0).astype(dtype)


def frames(model, length, dtype="int16"):
    return model.input((*model.pick((), (1,), (3,), (2, 2)), length), dtype)


def levels(model):
    return model.input([model.between(1, 40)], "uint32")


def windows(model):
    length = model.between(1, 40)
    return audio.window(model, frames(model, length), model.values([length], "int16"), model.between(0, 17))


def auto_scales(model):
    return audio.auto_scale(model, model.input([model.between(1, 40)], "int16"))


def transforms(model):
    outputs = []
    for dtype in ("int16", "int32", "float32"):
        length = model.pick(*LENGTHS)
        outputs.append(
            audio.rfft(model, frames(model, model.pick(length, model.between(1, length)), dtype), length)
        )
        outputs.append(audio.irfft(model, frames(model, model.pick(*LENGTHS) + 2, dtype)))
    return outputs


def energies(model):
    """TFLM leaves the other bins unwritten, so the filter bank reads none of them."""
    bins = model.between(8, 60)
    first, end = model.between(0, 3), bins - model.between(0, 3)
    x = audio.energy(model, model.input([2 * bins], "int16"), first, end)
    firsts = model.rng.integers(first, end, model.between(2, 9))
    widths = model.rng.integers(0, end - firsts, endpoint=True)
    weights = model.rng.integers(0, 1 << 15, (2, 80)) * model.rng.integers(0, 2, (2, 80))
    return audio.filter_bank(model, x, *weights, firsts, model.rng.integers(0, 20, len(firsts)), widths)


def square_roots(model):
    return audio.square_root(
        model, model.input([model.between(1, 60)], "uint64"), model.integers(model.pick(0, 0, 5))
    )


def subtractions(model):
    shares = model.rng.uniform(0, 1, 3)
    return audio.spectral_subtraction(
        model, levels(model), *shares, model.between(0, 10), model.between(8, 16), model.coin()
    )


def gains(model):
    x = levels(model)
    table = model.pick(audio.gain_table(7), model.values([125], "int16"))
    return audio.pcan(model, x, model.input(x.shape, "uint32"), table, model.between(0, 30))


def logs(model):
    return audio.log(model, levels(model), model.pick(1, 64, 1600, 2900), model.between(0, 4))


def framers(model):
    step, prefill = model.between(1, 9), model.coin()
    size = model.between(step if prefill else 1, 30)
    return audio.framer(model, frames(model, step * model.between(1, 3)), size, step, prefill)


def stackers(model):
    channels, left, right = model.between(1, 9), model.between(0, 3), model.between(0, 2)
    outputs = [model.tensor([channels * (left + 1 + right)], "int16"), model.tensor((), "bool")]
    options = {
        "stacker_left_context": left,
        "stacker_right_context": right,
        "stacker_step": model.between(1, left + 1 + right),
    }
    return audio.signal(
        model, "Stacker", [model.input([channels], "int16")], outputs, num_channels=channels, **options
    )


def delays(model):
    x = frames(model, model.between(1, 12))
    return audio.signal(model, "Delay", [x], model.like(x, x.shape), delay_length=model.between(0, 30))


def overlaps(model):
    count, length = model.between(1, 3), model.between(1, 20)
    x = model.input((*model.pick((), (2,)), count, length), model.pick("int16", "float32"))
    step = model.between(1, length)
    y = model.like(x, (*x.shape[:-2], count * step))
    return audio.signal(model, "OverlapAdd", [x], y, T=audio.type_code(x), frame_step=step)


OPERATORS = [
    windows,
    auto_scales,
    transforms,
    energies,
    square_roots,
    subtractions,
    gains,
    logs,
    framers,
    stackers,
    delays,
    overlaps,
]


def every_operator(model):
    """Returns the outputs of each, side by side."""
    return [as_list(add(model)) for add in OPERATORS]


def compare(seed, directory, *flags):
    model = Model(seed)
    groups = every_operator(model)
    outputs = [tensor for group in groups for tensor in group]
    path = written(directory / "model.tflite", model, outputs)
    inputs = [of_any_size(model, (RUNS, *tensor.shape), tensor.dtype) for tensor in model.inputs]
    inputs[1] = inputs[1].clip(-32767)  # see test_the_least_sample_leaves_no_headroom
    both = zip(
        snugc_runs(path, inputs, len(outputs), *flags), tflm_runs(path, inputs, len(outputs)), strict=True
    )
    for add, group in zip(OPERATORS, groups, strict=True):
        pairs = [next(both) for _ in group]
        if add in (framers, stackers):
            # TFLM leaves what is not valid unwritten.
            is_valid = pairs[1][1].ravel()
            pairs[0] = [values[is_valid] for values in pairs[0]]
        for ours, theirs in pairs:
            where = f"{add.__name__}, seed {seed}"
            if theirs.dtype.kind == "f":
                np.testing.assert_allclose(
                    ours, theirs, 0, 1e-6 * abs(theirs).max(), err_msg=where, strict=True
                )
            else:
                np.testing.assert_array_equal(ours.ravel(), theirs.ravel(), err_msg=where, strict=True)


def test_interpreter(tmp_path):
    for seed in range(SEEDS):
        compare(seed, tmp_path, "--executor", "interpreter")


@pytest.mark.parametrize(("seed", "target"), [(0, "host"), (1, "cortex-m4")])
def test_generated_code(seed, target, tmp_path):
    for more in range(max(SEEDS // 25, 1)):
        compare(seed + 2 * more, tmp_path, "--target", target, *["--stream-input"] * ((seed + more) % 2))


def sounds(count, length):
    """Frames of silence, full scale, noise and tones, in stretches of ten."""
    rng = np.random.default_rng(1)
    time = np.arange(10 * length)

    def tone():
        return np.sin(2 * np.pi * rng.uniform(100, 7900) / 16000 * time)

    kinds = [
        lambda: 0 * time,
        lambda: rng.choice([-32768, 32767]) + 0 * time,
        lambda: 1e6 * tone(),
        lambda: rng.integers(-32768, 32768, len(time)),
        lambda: rng.normal(0, 2 ** rng.uniform(0, 13), len(time)),
        lambda: 2 ** rng.uniform(1, 15) * tone(),
        lambda: 32767 * tone(),
    ]
    samples = np.concatenate([kinds[index % len(kinds)]() for index in range(count // 10)])
    return samples.clip(-32768, 32767).astype(np.int16).reshape(count, 1, length)


def assert_front_end_equals_tflm(path, samples, *flags):
    (expected,) = tflm_runs(path, [samples], 1)
    np.testing.assert_array_equal(snugc_runs(path, [samples], 1, *flags)[0], expected, strict=True)
    assert len(np.unique(expected)) > 100


@pytest.mark.parametrize(("frame", "channels", "step"), [(480, 40, None), (200, 16, 80)])
def test_a_front_end(frame, channels, step, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(audio.front_end(frame, channels, step))
    assert_front_end_equals_tflm(
        path, sounds(140, step or frame), "--target", "cortex-m4" if step else "portable"
    )
    state_bytes = json.loads(snugc("analyze", path, "--json"))["memories"][0]["persistent_bytes"]
    assert state_bytes == 4 * channels + 2 * (frame - (step or frame))


@pytest.mark.skipif("SNUGC_CORPUS" not in os.environ, reason="SNUGC_CORPUS is not set")
def test_the_front_end_of_micro_speech(tmp_path):
    path = tmp_path / "model.tflite"
    path.symlink_to(
        Path(os.environ["SNUGC_CORPUS"], "models/no-reference/audio_preprocessor.tflite").absolute()
    )
    assert_front_end_equals_tflm(path, sounds(1000, 480), "--target", "cortex-m4")


def once(model, outputs, inputs, directory, executor="interpreter"):
    path = written(directory / "model.tflite", model, outputs)
    return snugc_runs(path, inputs, len(as_list(outputs)), "--executor", executor)


@pytest.mark.parametrize(("dtype", "steps"), [("int16", 4), ("int32", 16)])
def test_integer_transforms_are_near_the_real_ones(dtype, steps, tmp_path):
    """Both are divided by their length. With int32, even a square wave at full scale is right."""
    model = Model(0)
    inputs, outputs, expected = [], [], []
    for length in LENGTHS:
        samples = model.values([length], dtype) // 2
        if dtype == "int32" and length > 100:
            samples = (
                np.where(np.arange(length) < length // 2, 2**31 - 1, -(2**31) + 1).astype(dtype) // 8 * 7
            )
        bins = model.values([length + 2], dtype) // 4
        inputs += [samples, bins]
        outputs += [
            audio.rfft(model, model.input([length], dtype), length),
            audio.irfft(model, model.input([length + 2], dtype)),
        ]
        expected += [
            np.fft.rfft(samples).view(float) / length,
            np.fft.irfft(bins.astype(float).view(complex)),
        ]
    for ours, real in zip(once(model, outputs, inputs, tmp_path), expected, strict=True):
        np.testing.assert_allclose(ours, real, 0, steps)


@pytest.mark.parametrize("executor", ["interpreter", "aot"])
def test_roots_are_the_nearest_and_logarithms_near(executor, tmp_path):
    model = Model(0)
    roots = [
        0,
        1,
        2,
        2**15,
        2**16 - 1,
        2**16,
        2**31,
        2**32 - 1,
        *of_any_size(model, [500], "uint32").tolist(),
    ]
    squares = [max(root * root + more, 0) for root in roots for more in (-1, 0, root, root + 1, 2 * root)]
    words = np.concatenate([np.arange(1, 300, dtype=np.uint32), of_any_size(model, [2000], "uint32").clip(1)])
    outputs = [
        audio.square_root(model, model.input([len(squares)], "uint64"), model.integers(0)),
        audio.log(model, model.input(words.shape, "uint32"), 1024, 0),
    ]
    ours, scaled_logs = once(model, outputs, [np.uint64(squares), words], tmp_path, executor)
    assert ours.tolist() == [
        min((math.isqrt(4 * x) + 1) // 2, 2**32 - 1 if x >> 32 else 2**16 - 1) for x in squares
    ]
    # Its table is hardly interpolated, which costs up to 0.0025.
    np.testing.assert_allclose(scaled_logs, 1024 * np.log(words), 0, 0.5 + 1024 * 0.0025)


@pytest.mark.parametrize("executor", ["interpreter", "aot"])
def test_the_least_sample_leaves_no_headroom(executor, tmp_path):
    """At -32768, TFLM forgets the samples so far. It then shifts these by 13 bits, and the first two wrap."""
    model = Model(0)
    samples = np.int16([20000, -32768, 3])
    scaled, bits = once(
        model, audio.auto_scale(model, model.input([3], "int16")), [samples], tmp_path, executor
    )
    assert (scaled.tolist(), bits.item()) == (samples.tolist(), 0)


def test_a_front_end_is_near_real_arithmetic(tmp_path):
    """In steps of its int8 features, for noise that grows and fades."""
    path = tmp_path / "model.tflite"
    path.write_bytes(audio.front_end())
    loudness = 10 ** (3 + np.sin(np.arange(60) / 3))[:, None]
    samples = (np.random.default_rng(0).uniform(-1, 1, (60, 480)) * loudness).astype(np.int16)
    (ours,) = snugc_runs(path, [samples[:, None]], 1, "--executor", "interpreter")

    magnitudes = np.sqrt(abs(np.fft.rfft(samples * audio.hann(480), 512)) ** 2 @ audio.mel_matrix(512, 40))
    noise, real = np.zeros(40), []
    for level in magnitudes:
        noise += (level - noise) * np.resize([0.025, 0.06], 40)
        ratio = np.maximum(level - noise, 0.05 * level) * (noise + 80) ** -0.95
        shrunk = np.where(ratio < 2, ratio**2 / 4, ratio - 1) * 64
        real.append(np.log(np.maximum(8 * shrunk, 1)) * audio.LOG_SCALE * 256 / audio.LARGEST_LOG - 128)
    # PCAN keeps 6 fractional bits, which are too few for a quiet channel.
    is_loud = np.array(real) > 10
    assert is_loud.mean() > 0.25
    np.testing.assert_allclose(ours[:, 0][is_loud], np.minimum(real, 127)[is_loud], 0, 2)


def test_rfft2d_of_any_lengths_follows_numpy(tmp_path):
    """LiteRT takes only powers of two."""
    model = Model(0)
    inputs, outputs, expected = [], [], []
    for lengths in [(1, 400), (3, 480), (7, 15), (10, 1)]:
        x = model.input((2, *lengths), "float32")
        shape = (2, lengths[0], lengths[1] // 2 + 1)
        bins = model.apply("RFFT2D", [x, model.integers(lengths)], typed(model, "COMPLEX64", shape))
        outputs += [model.apply(part, [bins], model.tensor(shape, "float32")) for part in ("REAL", "IMAG")]
        inputs.append(model.values(x.shape, x.dtype))
        spectra = np.fft.rfft2(inputs[-1].astype(float))
        expected += [spectra.real, spectra.imag]
    for ours, real in zip(once(model, outputs, inputs, tmp_path), expected, strict=True):
        np.testing.assert_allclose(ours, real, 0, 1e-6 * abs(real).max() + 1e-6)


def with_options(model, name, inputs, outputs, **options):
    """The tensors are given as shapes and types."""
    outputs = [model.tensor(*each) for each in outputs]
    return audio.signal(model, name, [model.input(*each) for each in inputs], outputs, **options)


SAMPLES, WORDS = ([8], "int16"), ([8], "uint32")


@pytest.mark.parametrize(
    ("build", "status", "reason"),
    [
        (lambda m: with_options(m, "Delay", [SAMPLES], [SAMPLES]), 2, "lacks the option delay_length"),
        (lambda m: with_options(m, "Delay", [SAMPLES], [SAMPLES], delay_length=-1), 2, "delay_length is -1"),
        (lambda m: with_options(m, "Delay", [SAMPLES], [SAMPLES], delay_length=2**31 - 1), 3, "2 GiB"),
        (lambda m: with_options(m, "Window", [SAMPLES] * 2, [SAMPLES], shift=1), 3, "window is not constant"),
        (lambda m: audio.window(m, m.input(*SAMPLES), [1, 2, 3], 0), 2, "is not frames of 3"),
        (lambda m: audio.window(m, m.input(*SAMPLES), [1], 32), 2, "shifts by 32 bits"),
        (lambda m: audio.rfft(m, m.input(*SAMPLES), 6), 2, "longer than its fft_length"),
        (lambda m: audio.rfft(m, m.input(*SAMPLES), 9), 3, "its length is 9"),
        (lambda m: audio.rfft(m, m.input(*SAMPLES), 14), 3, "no prime factor above 5"),
        (lambda m: audio.energy(m, m.input(*SAMPLES), 0, 5), 2, "from 0 up to 5 of 4"),
        (
            lambda m: audio.filter_bank(m, m.input(*WORDS), [1], [1], [8, 0], [0, 0], [1, 1]),
            2,
            "up to 9 of 8",
        ),
        (
            lambda m: audio.filter_bank(m, m.input(*WORDS), [1], [1], [0, 0], [0, 0], [1, 2]),
            2,
            "past its weights",
        ),
        (
            lambda m: audio.filter_bank(m, m.input(*WORDS), [-1], [1], [0, 0], [0, 0], [1, 1]),
            3,
            "are negative",
        ),
        (lambda m: audio.pcan(m, m.input(*WORDS), m.input(*WORDS), [1] * 124, 6), 2, "124 values, not 125"),
        (lambda m: audio.log(m, m.input(*SAMPLES), 64, 0), 2, "input 0 is int16, not uint32"),
        (lambda m: audio.framer(m, m.input(*SAMPLES), 6, 3), 2, "steps of 3 over 8 samples"),
    ],
)
def test_a_refusal_names_its_cause(build, status, reason, tmp_path):
    model = Model(0)
    assert reason in snugc("analyze", written(tmp_path / "model.tflite", model, build(model)), status=status)
