"""A fixed-point audio front end as a TFLite model, made of TensorFlow Lite Micro's signal operators.

`front_end()` gives the file. Each other function adds one operator to a `Model`.
"""

import numpy as np
from flatbuffers import flexbuffers
from tflite_model import Model, schema

WINDOW_BITS = MEL_BITS = 12
SMOOTHING_BITS, SUBTRACTION_BITS, GAIN_BITS = 10, 14, 21
LOG_SCALE = 64
LARGEST_LOG = 666  # becomes the feature 127
FEATURE_SCALE, FEATURE_ZERO_POINT = 26 / 256, -128


def signal(model, name, inputs, outputs, **options):
    """Adds the operator Signal<name>, and returns `outputs`."""
    model.apply("CUSTOM", inputs, outputs)
    model.file.operatorCodes[-1].customCode = f"Signal{name}"
    model.graph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
    return outputs


def type_code(tensor):
    return getattr(schema.TensorType, tensor.dtype.name.upper())


def table(model, values):
    return model.tensor([len(values)], "int16", data=values)


def framer(model, x, size, step, prefill=True):
    """Returns the frames, and whether they are valid."""
    outputs = [model.like(x, (*x.shape[:-1], x.shape[-1] // step, size)), model.tensor((), "bool")]
    return signal(model, "Framer", [x], outputs, frame_size=size, frame_step=step, prefill=prefill)


def window(model, x, weights, shift):
    return signal(model, "Window", [x, table(model, weights)], model.like(x, x.shape), shift=shift)


def auto_scale(model, x):
    """Returns the samples, and the bits by which they were shifted."""
    return signal(model, "FftAutoScale", [x], [model.like(x, x.shape), model.tensor((), "int32")])


def rfft(model, x, length):
    return signal(
        model, "Rfft", [x], model.like(x, (*x.shape[:-1], length + 2)), T=type_code(x), fft_length=length
    )


def irfft(model, x):
    length = x.shape[-1] - 2
    return signal(
        model, "Irfft", [x], model.like(x, (*x.shape[:-1], length)), T=type_code(x), fft_length=length
    )


def energy(model, x, first, end):
    return signal(
        model, "Energy", [x], model.tensor([x.shape[0] // 2], "uint32"), start_index=first, end_index=end
    )


def filter_bank(model, x, weights, unweights, first_bins, first_weights, widths):
    tables = [table(model, values) for values in (weights, unweights, first_bins, first_weights, widths)]
    channels = len(widths) - 1
    return signal(
        model, "FilterBank", [x, *tables], model.tensor([channels], "uint64"), num_channels=channels
    )


def square_root(model, x, bits):
    return signal(model, "FilterBankSquareRoot", [x, bits], model.tensor(x.shape, "uint32"))


def spectral_subtraction(
    model, x, even, odd, least, smoothing_bits=SMOOTHING_BITS, bits=SUBTRACTION_BITS, clamping=False
):
    """Returns the levels and their noise. `even`, `odd` and `least` are shares of 1."""
    one = 1 << bits
    return signal(
        model,
        "FilterBankSpectralSubtraction",
        [x],
        [model.like(x, x.shape), model.like(x, x.shape)],
        num_channels=x.shape[0],
        smoothing=int(even * one),
        one_minus_smoothing=one - int(even * one),
        alternate_smoothing=int(odd * one),
        alternate_one_minus_smoothing=one - int(odd * one),
        min_signal_remaining=int(least * one),
        smoothing_bits=smoothing_bits,
        spectral_subtraction_bits=bits,
        clamping=clamping,
    )


def pcan(model, x, noise, gains, shift):
    return signal(model, "PCAN", [x, noise, table(model, gains)], model.like(x, x.shape), snr_shift=shift)


def log(model, x, scale, correction_bits):
    output = model.tensor(x.shape, "int16")
    return signal(
        model, "FilterBankLog", [x], output, output_scale=scale, input_correction_bits=correction_bits
    )


def mel_places(length, channels, sample_rate=16000, band_hz=(125, 7500)):
    """Where each bin of a spectrum lies among the peaks of the channels, which are at 1, 2 and so on."""
    mels = np.log1p(np.array([*band_hz, *np.fft.rfftfreq(length, 1 / sample_rate)]) / 700)
    return (mels[2:] - mels[0]) / (mels[1] - mels[0]) * (channels + 1)


def mel_matrix(length, channels, **scale):
    """[bins, channels] of triangles."""
    places = mel_places(length, channels, **scale)
    return np.maximum(1 - abs(places[:, None] - np.arange(1, channels + 1)), 0).astype(np.float32)


def mel_tables(places, channels):
    """The same as the five tables of a filter bank, with a stretch of bins between each two peaks."""
    edges = np.searchsorted(places, np.arange(channels + 2))
    rising = np.rint(places[edges[0] : edges[-1]] % 1 * (1 << MEL_BITS))
    return (1 << MEL_BITS) - rising, rising, edges[:-1], edges[:-1] - edges[0], np.diff(edges)


def gain(noise, noise_bits):
    return np.minimum(2**GAIN_BITS * (noise / 2**noise_bits + 80) ** -0.95, 32767)


def gain_table(noise_bits):
    """The gains at 0 and 1, and a parabola through the ends and the middle of each octave."""
    start, middle, end = (np.rint(gain(2.0 ** np.arange(1, 32) * place, noise_bits)) for place in (1, 1.5, 2))
    slope = 4 * (middle - start) - (end - start)
    octaves = np.stack([start, slope, end - start - slope, 0 * start], axis=1)
    return [*np.rint(gain(np.arange(2), noise_bits)), *octaves.ravel()[:-1]]


def hann(length):
    return 0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(length) + 0.5) / length)


def as_features(model, logs, shape):
    def wide():
        return model.tensor(logs.shape, "int32")

    x = model.apply("CAST", [logs], wide())
    for name, operand in [
        ("MUL", 256),
        ("ADD", LARGEST_LOG // 2),
        ("DIV", LARGEST_LOG),
        ("ADD", -128),
        ("MINIMUM", 127),
    ]:
        x = model.apply(
            name, [x, model.integers(operand)], wide(), None if name == "MINIMUM" else name.title()
        )
    x = model.apply("CAST", [x], model.tensor(x.shape, "int8", FEATURE_SCALE, FEATURE_ZERO_POINT))
    return model.apply("RESHAPE", [x, model.integers(shape)], model.like(x, shape))


def front_end(frame_samples=480, channels=40, step_samples=None, sample_rate=16000, removes_noise=True):
    """The bytes of a model from one frame of int16 [1, frame_samples] to int8 log-mel features [1, channels].

    With `step_samples`, it takes only that many new samples, and keeps the rest of the frame as state.
    With `removes_noise`, it has spectral subtraction and PCAN, whose estimate of the noise is state too.
    """
    model = Model(0)
    x = model.input((1, step_samples or frame_samples), "int16")
    if step_samples:
        x, _ = framer(model, x, frame_samples, step_samples)
    x = window(model, x, np.rint(hann(frame_samples) * (1 << WINDOW_BITS)), WINDOW_BITS)
    x, bits = auto_scale(
        model, model.apply("RESHAPE", [x, model.integers([-1])], model.like(x, [frame_samples]))
    )

    length = 1 << (frame_samples - 1).bit_length()
    places = mel_places(length, channels, sample_rate, (125, sample_rate * 15 / 32))
    first, end = np.searchsorted(places, [0, channels + 1]).tolist()
    x = energy(model, rfft(model, x, length), first, end)
    x = square_root(model, filter_bank(model, x, *mel_tables(places, channels)), bits)

    # The transform divided by its length, and the weights of the filter bank made up for some of that.
    correction_bits = max(length.bit_length() - 1 - MEL_BITS // 2, 0)
    if removes_noise:
        x, noise = spectral_subtraction(model, x, even=0.025, odd=0.06, least=0.05)
        x = pcan(
            model, x, noise, gain_table(SMOOTHING_BITS - correction_bits), GAIN_BITS - correction_bits - 12
        )
    logs = log(model, x, LOG_SCALE if removes_noise else LOG_SCALE * 2 // 3, correction_bits)
    return model.to_bytes(as_features(model, logs, (1, channels)))
