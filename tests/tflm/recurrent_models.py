"""Recurrent layers as TensorFlow's converter writes Keras 3's: as loops of two forms, or unrolled."""

from dataclasses import dataclass

import numpy as np
from stateful_models import subgraph, typed
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

GATES = {"lstm": 4, "gru": 3, "gru_resetting_first": 3, "rnn": 1}
STEPS = {"scale": 1 / 64, "zero_point": 3}
SQUASHED = {"LOGISTIC": {"scale": 1 / 256, "zero_point": -128}, "TANH": {"scale": 1 / 128, "zero_point": 0}}


def custom(m, name, inputs, outputs):
    m.apply("CUSTOM", inputs, outputs)
    m.file.operatorCodes[-1].customCode = name
    return outputs


def reshaped(m, x, shape):
    return m.apply("RESHAPE", [x, m.integers(shape)], m.like(x, shape))


def reversed_in_time(m, x):
    return m.apply("REVERSE_V2", [x, m.integers([0])], m.like(x, x.shape))


def converted(m, x, dtype, quantization=STEPS):
    if x.dtype == dtype:
        return x
    if dtype == "float32":
        return m.apply("DEQUANTIZE", [x], m.tensor(x.shape, dtype))
    return m.apply("QUANTIZE", [x], m.tensor(x.shape, dtype, **quantization))


class Cell:
    """Its weights are drawn once, and become one tensor in each graph that uses them."""

    def __init__(self, m, kind, depth, units, dtype, squash):
        self.kind, self.units, self.dtype, self.squash = kind, units, dtype, squash
        self.states = 2 if kind == "lstm" else 1
        rows = GATES[kind] * units
        shapes = {"input": (rows, depth), "hidden": (rows, units), "bias": (rows,), "hidden_bias": (rows,)}
        self.values = {name: np.float32(m.rng.uniform(-0.5, 0.5, shape)) for name, shape in shapes.items()}
        self.tensors = {}

    def constant(self, m, name, rows=slice(None), scale=1 / 256):
        key = (id(m.graph), name, rows.start, rows.stop)
        values = self.values[name][rows]
        if key not in self.tensors and self.dtype == "float32":
            self.tensors[key] = m.tensor(values.shape, self.dtype, data=values)
        elif key not in self.tensors:
            dtype = "int8" if values.ndim == 2 else "int32"
            self.tensors[key] = m.tensor(values.shape, dtype, scale, 0, np.trunc(values / scale))
        return self.tensors[key]

    def result(self, m, shape, quantization=STEPS):
        return m.tensor(shape, self.dtype, **(quantization if self.dtype == "int8" else {}))

    def dense(self, m, x, name, bias=None, rows=slice(None)):
        weights = self.constant(m, name, rows)
        bias = bias and self.constant(m, bias, rows, (x.scale or 1) / 256)
        y = self.result(m, (x.shape[0], weights.shape[0]))
        return m.apply("FULLY_CONNECTED", [x, weights, bias], y, "FullyConnected")

    def binary(self, m, name, a, b):
        """None stands for zeros, which the converter folds away."""
        if a is None or b is None:
            return None if name == "MUL" else a or b
        return m.apply(name, [a, b], self.result(m, np.broadcast_shapes(a.shape, b.shape)), name.title())

    def unary(self, m, name, x):
        return m.apply(name, [x], self.result(m, x.shape, SQUASHED.get(name, STEPS)))

    def split(self, m, x):
        parts = [m.like(x, (x.shape[0], self.units)) for _ in range(x.shape[1] // self.units)]
        return m.apply("SPLIT", [m.integers(1), x], parts, "Split", numSplits=len(parts))

    def step(self, m, x, states):
        def add(a, b):
            return self.binary(m, "ADD", a, b)

        def mul(a, b):
            return self.binary(m, "MUL", a, b)

        hidden, units = states[0], self.units
        of_input = self.dense(m, x, "input", "bias")
        if self.kind in ("rnn", "lstm"):
            total = add(of_input, hidden and self.dense(m, hidden, "hidden"))
            if self.kind == "rnn":
                hidden = self.unary(m, self.squash, total)
                return [self.unary(m, "QUANTIZE", hidden) if self.dtype == "int8" else hidden]
            names = ["LOGISTIC", "LOGISTIC", self.squash, "LOGISTIC"]
            i, f, g, o = map(self.unary, [m] * 4, names, self.split(m, total))
            memory = add(mul(f, states[1]), mul(i, g))
            return [mul(o, self.unary(m, self.squash, memory)), memory]

        if self.kind == "gru_resetting_first":
            recalled = (
                self.split(m, self.dense(m, hidden, "hidden", rows=slice(2 * units)))
                if hidden
                else [None] * 2
            )
        elif hidden:
            recalled = self.split(m, self.dense(m, hidden, "hidden", "hidden_bias"))
        else:
            recalled = [self.constant(m, "hidden_bias", slice(i * units, (i + 1) * units)) for i in range(3)]
        z, r, n = self.split(m, of_input)
        keep, reset = (
            self.unary(m, "LOGISTIC", add(z, recalled[0])),
            self.unary(m, "LOGISTIC", add(r, recalled[1])),
        )
        if self.kind == "gru":
            n = add(n, mul(reset, recalled[2]))
        elif hidden:
            n = add(n, self.dense(m, mul(reset, hidden), "hidden", rows=slice(2 * units, None)))
        one = (
            m.tensor((), "int8", 1 / 255, -128, 127)
            if self.dtype == "int8"
            else m.tensor((), "float32", data=1)
        )
        return [add(mul(keep, hidden), mul(self.binary(m, "SUB", one, keep), self.unary(m, self.squash, n)))]


def set_by_slices(m, items, index, after, item):
    def around(position, rest):
        parts = [reshaped(m, position, [1]), m.integers([rest, rest])]
        return m.apply("CONCATENATION", parts, m.tensor([3], "int32"), "Concatenation")

    def free(shape):
        tensor = m.like(items, shape)
        m.graph.tensors[tensor.index].shapeSignature = [-1, *shape[1:]]
        return tensor

    head = m.apply("SLICE", [items, m.integers([0, 0, 0]), around(index, -1)], free(item.shape))
    tail = m.apply("SLICE", [items, around(after, 0), m.integers([-1, -1, -1])], free(item.shape))
    return m.apply("CONCATENATION", [head, item, tail], m.like(items, items.shape), "Concatenation")


def as_list_of_tensors(graph, index):
    graph.tensors[index].type, graph.tensors[index].shape = schema.TensorType.VARIANT, []


def looped(m, cell, x, gives_sequence, has_lists):
    """A quantised loop passes floats round, and its body converts them all in each turn."""
    steps, batch, _ = x.shape
    state_shape, length = (batch, cell.units), steps if gives_sequence else 1
    items = m.tensor(
        (length, *state_shape), "float32", data=None if has_lists else np.zeros((length, *state_shape))
    )
    if has_lists:
        custom(m, "FlexTensorListReserve", [m.integers(state_shape), m.integers(length)], items)
    states = [m.tensor(state_shape, "float32", data=np.zeros(state_shape))] * cell.states
    operands = [m.integers(0), items, *states, converted(m, x, "float32")]

    def body(inner, index, items, *rest):
        after = inner.apply("ADD", [index, inner.integers(1)], inner.tensor((), "int32"), "Add")
        *states, sequence = (converted(inner, value, cell.dtype) for value in rest)
        row = inner.apply("GATHER", [sequence, index], inner.like(sequence, x.shape[1:]), "Gather")
        states = cell.step(inner, row, states)
        if has_lists:
            operands = [
                items,
                index if gives_sequence else inner.integers(0),
                converted(inner, states[0], "float32"),
            ]
            items = custom(inner, "FlexTensorListSetItem", operands, inner.like(items, items.shape))
            as_list_of_tensors(inner.graph, items.index)
        elif gives_sequence:
            items = converted(inner, items, cell.dtype, states[0].quantization)
            items = set_by_slices(inner, items, index, after, reshaped(inner, states[0], [1, *state_shape]))
        else:
            items = reshaped(inner, states[0], [1, *state_shape])
        return [after, *(converted(inner, value, "float32") for value in (items, *states)), rest[-1]]

    def goes_on(inner, index, *_):
        return inner.apply("LESS", [index, inner.integers(steps)], typed(inner, "BOOL"))

    graphs = {
        "condSubgraphIndex": subgraph(m, operands, goes_on),
        "bodySubgraphIndex": subgraph(m, operands, body),
    }
    _, result, *states, _ = m.apply(
        "WHILE", operands, [m.like(y, y.shape) for y in operands], "While", **graphs
    )
    if has_lists:
        for graph, index in [(m.graph, items.index), (m.graph, result.index)]:
            as_list_of_tensors(graph, index)
        for number in graphs.values():
            as_list_of_tensors(m.file.subgraphs[number], 1)
        result = custom(
            m, "FlexTensorListStack", [result, m.integers(state_shape)], m.like(items, items.shape)
        )
    return converted(m, result, cell.dtype), converted(m, states[-1], cell.dtype)


def unrolled(m, cell, x, gives_sequence):
    steps, batch, _ = x.shape
    rows = m.apply("UNPACK", [x], [m.like(x, x.shape[1:]) for _ in range(steps)], "Unpack", num=steps)
    shape = (batch, cell.units)
    zeros = None if cell.dtype == "float32" else m.tensor(shape, "int8", data=np.full(shape, 3), **STEPS)
    states, hiddens = [zeros] * cell.states, []
    for row in rows:
        states = cell.step(m, row, states)
        hiddens.append(states[0])
    hiddens = hiddens if gives_sequence else hiddens[-1:]
    result = m.like(states[0], (len(hiddens), *shape))
    return m.apply("PACK", hiddens, result, "Pack", valuesCount=len(hiddens)), states[-1]


@dataclass
class Network:
    kind: str
    form: str  # "slices", "lists" or "unrolled"
    dtype: str = "float32"
    steps: int = 6
    batch: int = 1
    units: int = 5
    squash: str = "TANH"
    gives_sequence: bool = True
    is_bidirectional: bool = False
    is_stacked: bool = False
    gives_state: bool = False

    def layer(self, m, x, gives_sequence):
        cell = Cell(m, self.kind, x.shape[2], self.units, self.dtype, self.squash)
        if self.form == "unrolled":
            return unrolled(m, cell, x, gives_sequence)
        return looped(m, cell, x, gives_sequence, self.form == "lists")

    def build(self, m):
        """Time is the first axis."""
        x = m.input((self.steps, self.batch, 4), self.dtype, **(STEPS if self.dtype == "int8" else {}))
        if self.is_bidirectional:
            halves = [
                self.layer(m, x, True)[0],
                reversed_in_time(m, self.layer(m, reversed_in_time(m, x), True)[0]),
            ]
            x = m.like(halves[0], (self.steps, self.batch, 2 * self.units))
            m.apply("CONCATENATION", halves, x, "Concatenation", axis=2)
        if self.is_stacked:
            x, _ = self.layer(m, x, True)
        y, state = self.layer(m, x, self.gives_sequence)
        return [y, state] if self.gives_state else [y]
