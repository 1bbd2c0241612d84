"""Fourier transforms and mel filter banks, against ONNX Runtime and NumPy."""

import numpy as np
import pytest
from audio_front_end import hann, mel_matrix
from onnx_model import Model, assert_close, check, reference, report_of, run

LENGTHS = [1, 2, 3, 7, 12, 30, 98, 400, 441, 480, 512, 1021]


def as_complex(values):
    return values[..., 0] + 1j * values[..., 1] if values.shape[-1] == 2 else values[..., 0].astype(float)


def as_parts(values):
    return np.stack([values.real, values.imag] if values.dtype.kind == "c" else [values], -1).astype(
        np.float32
    )


@pytest.mark.parametrize("compiles", [False, True])
def test_transforms_follow_numpy(compiles, tmp_path):
    """Each length in each direction, on a signal that is cut or filled up."""
    m = Model()
    outputs, expected = [], []
    kinds = [
        (1, 0, 1, np.fft.rfft),
        (1, 0, 0, np.fft.fft),
        (2, 0, 0, np.fft.fft),
        (2, 1, 0, np.fft.ifft),
        (2, 1, 1, np.fft.irfft),
    ]
    for index, length in enumerate(LENGTHS):
        for parts, inverse, onesided, transform in [kinds[index % 5]] if compiles else kinds:
            x = m.input(2, max(length + index % 3 - 1, 1), 2, parts)
            outputs.append(m.DFT(x, np.array(length), np.array(1), inverse=inverse, onesided=onesided))
            expected.append(
                as_parts(
                    transform(as_complex(m.feeds[x]).astype(complex if parts == 2 else float), length, 1)
                )
            )
    assert_close(run(m.proto(*outputs), m.feeds.values(), tmp_path, compiles=compiles), expected, rtol=0)


@pytest.mark.parametrize(
    ("length", "step", "parts", "onesided"), [(400, 160, 1, 1), (16, 16, 1, 0), (15, 20, 1, 1), (32, 5, 2, 0)]
)
def test_short_time_transforms(length, step, parts, onesided, tmp_path):
    m = Model()
    x, window = m.input(2, length + 3 * step + 2, parts), m.values(length)
    model = m.proto(m.STFT(x, np.array(step), window, np.array(length), onesided=onesided))
    ours = run(model, m.feeds.values(), tmp_path)
    frames = np.lib.stride_tricks.sliding_window_view(as_complex(m.feeds[x]), length, 1)[:, ::step]
    assert_close(
        ours, [as_parts(np.fft.fft(frames * window)[..., : length // 2 + 1 if onesided else length])], rtol=0
    )
    if parts == 1:
        # Unless the length is a power of two, ONNX Runtime is the less accurate.
        assert_close(ours, reference(model, m.feeds), slack=2e-3)


def log_mel(m, samples, length=400, step=160, channels=40):
    spectra = m.STFT(m.input(1, samples, 1), np.array(step), np.float32(hann(length)), np.array(length))
    powers = m.ReduceSumSquare(spectra, np.array([3]), keepdims=0)
    return m.Log(m.Add(m.MatMul(powers, mel_matrix(length, channels)), np.float32(1e-6)))


def kernels_of(report):
    return {operator["kernel"] for operator in report["operators"]}


def test_a_long_signal_streams_a_frame_to_a_row(tmp_path):
    m = Model()
    flags = ["--target", "cortex-m4", "--stream-input"]
    report = report_of(check(m, log_mel(m, 4000, 256), tmp_path, *flags, compiles=True), tmp_path, *flags)
    assert {"cf32 fourier", "portable float_energy", "portable float_bands"} <= kernels_of(report)
    assert report["memories"][0]["bytes"] < report["outputs"][0]["bytes"] + 4 * 4 * 256
    assert report["flash_bytes"] < 20000


@pytest.mark.parametrize("form", ["columns", "rows", "convolution", "int8"])
def test_a_mel_bank_skips_its_zeros(form, tmp_path):
    m = Model()
    bank = mel_matrix(512, 40)
    if form == "columns":
        y = m.MatMul(m.input(1, 3, 257), bank)
    elif form == "rows":
        y = m.MatMul(bank.T, m.input(1, 257, 3))
    elif form == "convolution":
        y = m.Conv(m.input(1, 257, 3), bank.T[..., None], m.values(40))
    else:
        scale, zero = np.float32(1 / 128), np.int8(0)
        x, weights = m.input(3, 257, dtype="int8"), np.int8(127 * bank)
        y = m.QLinearMatMul(x, scale, np.int8(-7), weights, scale, zero, 4 * scale, zero)
    is_int8 = form == "int8"
    model = check(
        m,
        y,
        tmp_path,
        "--target",
        "portable",
        dtype="int8" if is_int8 else "float32",
        slack=int(is_int8),
        compiles=True,
    )
    assert f"portable {'int8' if is_int8 else 'float'}_bands" in kernels_of(
        report_of(model, tmp_path, "--target", "cortex-m4")
    )
    assert not any(
        "bands" in kernel
        for kernel in kernels_of(report_of(model, tmp_path, "--weights", "bin", "--updatable"))
    )
