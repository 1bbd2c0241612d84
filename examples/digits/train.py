"""Trains digits.tflite, which reads one handwritten digit anywhere in a noisy 64x64 frame.

Needs tensorflow and scikit-learn. It writes the model and the samples beside itself.
"""

from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]
Labels = NDArray[np.int64]

HERE = Path(__file__).parent
SEED = 1
SIDE = 64
EPOCHS = 6
TRAINING_FRAMES_PER_DIGIT = 12
TEST_FRAMES_PER_DIGIT = 5
BATCH = 32
SAMPLES = (2, 5, 7)


def photograph(digit: Floats, random: np.random.Generator) -> Pixels:
    """An 8x8 scan as a camera might see it: enlarged, turned, off centre, dim and noisy."""
    zoom, angle = random.uniform(4.0, 6.0), random.uniform(-0.25, 0.25)
    to_scan = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / zoom
    centre = (SIDE - 1) / 2 + random.uniform(-7, 7, size=2)
    ink = ndimage.affine_transform(
        digit, to_scan, 3.5 - to_scan @ centre, (SIDE, SIDE), order=1, mode="grid-constant"
    )
    frame = random.uniform(0, 0.3) + random.uniform(0.4, 0.7) * ink + random.normal(0, 0.04, ink.shape)
    pixels: Pixels = np.round(255 * np.clip(frame, 0, 1)).astype(np.uint8)
    return pixels[..., np.newaxis]


def photograph_all(
    digits: Floats, labels: Labels, times: int, random: np.random.Generator
) -> tuple[Pixels, Labels]:
    frames = [photograph(digit, random) for _ in range(times) for digit in digits]
    return np.stack(frames), np.tile(labels, times)


def as_floats(frames: Pixels) -> Floats:
    return frames.astype(np.float32) / np.float32(255)


def as_int8(frames: Pixels) -> NDArray[np.int8]:
    return (frames.astype(np.int16) - 128).astype(np.int8)


def normalized(layer: keras.Layer, x: keras.KerasTensor, *, relu: bool = True) -> keras.KerasTensor:
    x = keras.layers.BatchNormalization(momentum=0.9)(layer(x))
    return keras.layers.ReLU(6)(x) if relu else x


def inverted_residual(x: keras.KerasTensor, channels: int, stride: int, expansion: int) -> keras.KerasTensor:
    y = x
    if expansion > 1:
        y = normalized(keras.layers.Conv2D(expansion * x.shape[-1], 1, use_bias=False), y)
    y = normalized(keras.layers.DepthwiseConv2D(3, stride, "same", use_bias=False), y)
    y = normalized(keras.layers.Conv2D(channels, 1, use_bias=False), y, relu=False)
    return keras.layers.Add()([x, y]) if y.shape == x.shape else y


def network() -> keras.Model:
    frame = keras.Input((SIDE, SIDE, 1), name="frame")
    x = normalized(keras.layers.Conv2D(16, 3, 2, "same", use_bias=False), frame)
    for channels, stride, expansion in (16, 2, 1), (16, 1, 3), (24, 2, 3), (24, 1, 3), (32, 2, 3):
        x = inverted_residual(x, channels, stride, expansion)
    x = normalized(keras.layers.Conv2D(64, 1, use_bias=False), x)
    x = keras.layers.GlobalAveragePooling2D()(x)
    return keras.Model(frame, keras.layers.Dense(10, activation="softmax")(x), name="digits")


def train(frames: Pixels, labels: Labels) -> keras.Model:
    model = network()
    rate = keras.optimizers.schedules.CosineDecay(0.01, EPOCHS * len(frames) // BATCH)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(as_floats(frames), labels, batch_size=BATCH, epochs=EPOCHS, verbose=2)
    return model


def quantize(model: keras.Model, frames: Pixels) -> bytes:
    def calibration() -> Iterator[list[Floats]]:
        yield [np.linspace(0, 1, SIDE * SIDE, dtype=np.float32).reshape(1, SIDE, SIDE, 1)]
        for frame in frames:
            yield [as_floats(frame[np.newaxis])]

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = calibration
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def count_correct(model: bytes, frames: Pixels, labels: Labels) -> int:
    interpreter = tf.lite.Interpreter(
        model_content=model, experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    (frame_port,), (score_port,) = interpreter.get_input_details(), interpreter.get_output_details()
    correct = 0
    for frame, label in zip(frames, labels, strict=True):
        interpreter.set_tensor(frame_port["index"], as_int8(frame[np.newaxis]))
        interpreter.invoke()
        correct += int(interpreter.get_tensor(score_port["index"]).argmax() == label)
    return correct


def write_samples(frames: Pixels, labels: Labels) -> None:
    """The first held-out frame of a few digits: as an image for main.c, and as a tensor for snugc."""
    folder = HERE / "samples"
    folder.mkdir(exist_ok=True)
    for digit in SAMPLES:
        frame = frames[labels == digit][0]
        (folder / f"{digit}.pgm").write_bytes(f"P5 {SIDE} {SIDE} 255\n".encode() + frame.tobytes())
        np.save(folder / f"{digit}.npy", as_int8(frame[np.newaxis]))


def main() -> None:
    keras.utils.set_random_seed(SEED)
    random = np.random.default_rng(SEED)
    scans = load_digits()
    # The split comes first, so that no scan is seen both in training and in the test.
    training_digits, test_digits, training_labels, test_labels = train_test_split(
        scans.images / 16, scans.target, test_size=0.2, random_state=SEED, stratify=scans.target
    )
    frames, labels = photograph_all(training_digits, training_labels, TRAINING_FRAMES_PER_DIGIT, random)
    model = quantize(train(frames, labels), frames[:300])
    (HERE / "digits.tflite").write_bytes(model)

    frames, labels = photograph_all(test_digits, test_labels, TEST_FRAMES_PER_DIGIT, random)
    write_samples(frames, labels)
    print(
        f"{len(model)} bytes; {count_correct(model, frames, labels)} of {len(frames)} held-out frames correct"
    )


if __name__ == "__main__":
    main()
