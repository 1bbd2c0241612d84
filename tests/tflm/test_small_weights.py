"""Weights that a file keeps small: behind a dequantise, or in TFLM's lookup tables."""

import json

import numpy as np
import pytest
from command_line import saved, snugc, tflm_output, written
from tflite_model import Model

OUTPUTS, DEPTH = 48, 200


def decode(m, values, bits, axis, header=None, scale=0.002):
    """Adds TFLM_DECODE for int8 values, with a table for each index of `axis` or else one."""
    parts = [values] if axis is None else np.moveaxis(values, axis, 0)
    tables, indices = zip(*(np.unique(part, return_inverse=True) for part in parts), strict=True)
    indices = np.reshape(indices, np.shape(parts))
    indices = indices if axis is None else np.moveaxis(indices, 0, axis)
    packed = np.packbits(np.unpackbits(indices.astype("uint8").reshape(-1, 1), axis=1)[:, -bits:])
    entries = max(map(len, tables))
    head = [0, 1, 0, 0, 1, (15 if axis is None else axis) << 4 | bits, entries, *[0] * 9]
    for at, byte in (header or {}).items():
        head[at] = byte
    ancillary = np.concatenate([head, *(np.resize(table, entries).view("uint8") for table in tables)])
    operands = [m.tensor(data.shape, "uint8", data=data) for data in (packed, ancillary)]
    result = m.apply("CUSTOM", operands, m.tensor(values.shape, scale=scale, zero_point=0))
    m.file.operatorCodes[-1].customCode = "TFLM_DECODE"
    return result


def dense_model(path, make_weights, dtype="int8"):
    m = Model(1)
    x, y = m.input((1, DEPTH), dtype), m.tensor((1, OUTPUTS), dtype, scale=1 if dtype == "int8" else None)
    return written(path, m, m.apply("FULLY_CONNECTED", [x, make_weights(m), None], y, "FullyConnected"))


def coarse_weights(bits, axis):
    rng = np.random.default_rng(bits)
    values = rng.choice(np.arange(-127, 128), 2**bits, replace=False)[
        rng.integers(2**bits, size=(OUTPUTS, DEPTH))
    ]
    shifts = 0 if axis is None else np.expand_dims(np.arange(values.shape[axis]) % 3, 1 - axis)
    return np.clip(values + shifts, -127, 127).astype("int8")


def output_and_constants(model, values, folder):
    snugc("run", model, "-i", saved(folder / "in.npy", values), "-o", folder, "--target=portable")
    report = json.loads(snugc("analyze", model, "--target=cortex-m4", "--json"))
    return np.load(folder / "output0.npy"), report["memories"][-1]["bytes"]


@pytest.mark.parametrize(("bits", "axis"), [(1, None), (4, None), (3, 0), (7, 1)])
def test_lookup_tables_give_their_weights(bits, axis, tmp_path):
    weights, values = coarse_weights(bits, axis), Model(2).values((1, DEPTH), "int8")
    plain = dense_model(
        tmp_path / "plain.tflite", lambda m: m.tensor(weights.shape, scale=0.002, zero_point=0, data=weights)
    )
    coded = dense_model(tmp_path / "coded.tflite", lambda m: decode(m, weights, bits, axis))
    output, constants = output_and_constants(coded, values, tmp_path)
    assert np.array_equal(output, tflm_output(plain, values))
    assert constants < 0.6 * weights.size or axis is not None


@pytest.mark.parametrize(
    ("header", "status", "message"),
    [
        ({0: 1}, 3, "not Huffman codes"),
        ({5: 0xF0}, 2, "empty or cut short"),
        ({5: 0xF7}, 2, "too few indices"),
        ({5: 0x04, 6: 8}, 2, "2 tables along axis 0"),
        ({6: 3}, 2, "beyond its lookup table"),
    ],
)
def test_a_bad_table_is_named(header, status, message, tmp_path):
    model = dense_model(
        tmp_path / "model.tflite", lambda m: decode(m, coarse_weights(4, None), 4, None, header)
    )
    assert message in snugc("compile", model, "-o", tmp_path / "out", status=status)


@pytest.mark.parametrize(
    ("dtype", "most", "bytes_each"), [("int8", 127, 1), ("int8", 7, 0.5), ("float16", 127, 2)]
)
def test_dequantised_weights_keep_their_size(dtype, most, bytes_each, tmp_path):
    rng = np.random.default_rng(1)
    weights, values = (
        rng.integers(-most, most + 1, (OUTPUTS, DEPTH)),
        rng.normal(size=(1, DEPTH)).astype("float32"),
    )
    scale = np.float32(rng.uniform(0.01, 0.02, OUTPUTS)) if dtype == "int8" else None

    def dequantised(m):
        stored = m.tensor(weights.shape, dtype, scale=scale, zero_point=0, data=weights)
        return m.apply("DEQUANTIZE", [stored], m.tensor(weights.shape, "float32"))

    output, constants = output_and_constants(
        dense_model(tmp_path / "model.tflite", dequantised, "float32"), values, tmp_path
    )
    real = values.astype("float64") @ weights.T * (1 if scale is None else scale)
    assert np.abs(output - real).max() < 1e-5 * np.abs(real).max()
    assert constants < bytes_each * weights.size + 16 * OUTPUTS
