"""Makes log_mel.onnx, a front end, and trains words.tflite, which hears one of four words in its features.

Needs tensorflow, scipy, onnx, onnxruntime and the program espeak-ng. It writes beside itself.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
from numpy.typing import NDArray
from scipy import signal
from scipy.io import wavfile

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]

HERE = Path(__file__).parent
SEED = 1
RATE_HZ, FRAME, STEP, BANDS = 16000, 512, 320, 24
FRAMES = 48
WINDOW = FRAME + (FRAMES - 1) * STEP
WORDS = ("yes", "no", "stop", "go")  # class 0 is anything else
OTHER_WORDS = "left right up down one two three four five seven nine house tree happy bed cat on off".split()  # noqa: SIM905
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-029", "en-gb-x-rp")
TRAINING_VOICES = ("m1", "m2", "m3", "m4", "m5", "m6", "f1", "f2", "f3", "f4")
TEST_VOICES = ("m7", "f5")


def mel_bank() -> Floats:
    lowest, highest = 2595 * np.log10(1 + np.array([100, 7000]) / 700)
    mels = np.linspace(lowest, highest, BANDS + 2)
    edges_hz, bins_hz = 700 * (10 ** (mels / 2595) - 1), np.fft.rfftfreq(FRAME, 1 / RATE_HZ)
    return np.stack([np.interp(bins_hz, edges_hz[i : i + 3], [0, 1, 0]) for i in range(BANDS)], 1).astype("f")


def front_end(frames: int) -> onnx.ModelProto:
    """From 16-bit samples to the logarithm of each frame's energy in mel bands."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        log_mel (int16[1, {FRAME + (frames - 1) * STEP}] samples) => (float[1, {frames}, {BANDS}] features)
            <int64 step = {{{STEP}}}, int64[1] last = {{3}}, float floor = {{0.001}}> {{
          real = Cast<to = 1>(samples)
          column = Unsqueeze(real, two)
          spectrum = STFT(column, step, window)
          squares = Mul(spectrum, spectrum)
          power = ReduceSum<keepdims = 0>(squares, last)
          bands = MatMul(power, bank)
          lifted = Add(bands, floor)
          features = Log(lifted)
        }}""")
    window = (signal.get_window("hann", FRAME) / 32768).astype("f")
    for name, value in ("window", window), ("bank", mel_bank()), ("two", np.array([2])):
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return model


def speak(word: str, voices: tuple[str, ...], random: np.random.Generator) -> Floats:
    voice = f"{random.choice(ACCENTS)}+{random.choice(voices)}"
    manner = ["-v", voice, "-p", str(random.integers(25, 75)), "-s", str(random.integers(130, 200))]
    spoken = subprocess.run(["espeak-ng", *manner, "--stdout", word], capture_output=True, check=True).stdout
    samples = signal.resample_poly(np.frombuffer(spoken[44:], np.int16), RATE_HZ, 22050)
    loud = np.flatnonzero(np.abs(samples) > 200)
    return np.asarray(samples[loud[0] : loud[-1]][: WINDOW - 4 * STEP] / np.abs(samples).max(), np.float32)


def record(sound: Floats, start: int, length: int, random: np.random.Generator) -> NDArray[np.int16]:
    """As a microphone might hear it. The sound may begin before the recording, or end after it."""
    track = np.zeros(length + 2 * WINDOW)
    track[WINDOW + start :][: len(sound)] = sound * random.uniform(0.1, 0.8)
    noise = random.normal(0, 10 ** random.uniform(-4, -2), length)
    return np.round(32767 * (track[WINDOW:-WINDOW] + noise)).astype(np.int16)


def examples(utterances: int, voices: tuple[str, ...], random: np.random.Generator) -> tuple[Floats, Labels]:
    """A word counts only when it is whole, so each is also heard entering the window, and leaving it."""
    session = onnxruntime.InferenceSession(front_end(FRAMES).SerializeToString())
    features, labels = [], []
    for _ in range(utterances):
        label = max(int(random.integers(-1, len(WORDS) + 1)), 0)
        sound = speak(WORDS[label - 1] if label else random.choice(OTHER_WORDS), voices, random)
        part = int(random.uniform(0, 0.5) * len(sound))
        starts = [(int(start), label) for start in random.integers(0, WINDOW - len(sound), 4)]
        for start, truth in [*starts, (WINDOW - part, 0), (part - len(sound), 0)]:
            features.append(session.run(None, {"samples": record(sound, start, WINDOW, random)[None]})[0][0])
            labels.append(truth)
    return np.stack(features), np.array(labels)


def network() -> keras.Model:
    """With no padding, a hop needs only its own new rows of each layer."""
    x = features = keras.Input((FRAMES, BANDS), name="features")
    for channels, taps, stride in (24, 3, 1), (24, 4, 2), (32, 5, 1), (32, 7, 1):
        x = keras.layers.Conv1D(channels, taps, stride, use_bias=False)(x)
        x = keras.layers.ReLU()(keras.layers.BatchNormalization(momentum=0.9)(x))
    x = keras.layers.GlobalMaxPooling1D()(x)
    return keras.Model(features, keras.layers.Dense(len(WORDS) + 1, activation="softmax")(x), name="words")


def train(features: Floats, labels: Labels) -> bytes:
    epochs, batch = 8, 64
    model = network()
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(features) // batch)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(features, labels, batch_size=batch, epochs=epochs, verbose=2)

    def calibration() -> Iterator[list[Floats]]:
        return ([each[None]] for each in features[:300])

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = calibration
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def count_correct(model: bytes, features: Floats, labels: Labels) -> int:
    interpreter = tf.lite.Interpreter(model_content=model)
    run = interpreter.get_signature_runner()
    answers = [next(iter(run(features=each[None]).values())).argmax() for each in features]
    return int(np.sum(answers == labels))


def main() -> None:
    keras.utils.set_random_seed(SEED)
    random = np.random.default_rng(SEED)
    onnx.save(front_end(1), HERE / "log_mel.onnx")
    model = train(*examples(900, TRAINING_VOICES, random))
    (HERE / "words.tflite").write_bytes(model)

    features, labels = examples(150, TEST_VOICES, random)
    correct = count_correct(model, features, labels)
    print(f"{len(model)} bytes; {correct} of {len(labels)} held-out windows correct")
    (HERE / "samples").mkdir(exist_ok=True)
    for word in "yes", "stop", "house":
        sound = speak(word, TEST_VOICES, random)
        wavfile.write(
            HERE / f"samples/{word}.wav", RATE_HZ, record(sound, RATE_HZ * 7 // 10, RATE_HZ * 3 // 2, random)
        )


if __name__ == "__main__":
    main()
