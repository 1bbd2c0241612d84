"""Seeded random models that remember something between runs, or that call subgraphs."""

import copy

import numpy as np
from tflite_model import Tensor, as_list, schema


def variable(model, shape, dtype, **quantization):
    tensor = model.tensor(shape, dtype, **quantization)
    model.graph.tensors[tensor.index].isVariable = True
    return tensor


def weights(model, shape, dtype, size):
    """Their real values are within about `size` of 0."""
    if dtype == "float32":
        return model.tensor(shape, dtype, data=model.rng.uniform(-size, size, shape))
    return model.constant(shape, dtype, scale=model.near(size / np.iinfo(dtype).max), zero_point=0)


def activations(model, dtype, size):
    if dtype == "float32":
        return {}
    zero_point = model.between(-30, 30) if dtype == "int8" else 0
    return {"scale": model.near(size / np.iinfo(dtype).max), "zero_point": zero_point}


def biases(model, count, dtype, scale):
    real = model.rng.uniform(-1, 1, count)
    if dtype == "float32":
        return model.tensor([count], dtype, data=real)
    return model.tensor([count], dtype, scale=scale, data=np.round(real / scale))


def lstm(model, dtype, x=None, extra_inputs=(), **options):
    time_major = options.setdefault("timeMajor", model.coin())
    if x is None:
        shape = model.pick(1, 1, 2, 6), model.pick(1, 1, 3), model.between(1, 40)
        x = model.input(
            shape if time_major else (shape[1], shape[0], shape[2]), dtype, **activations(model, dtype, 3)
        )
    batch, depth, units = x.shape[time_major], x.shape[2], model.pick(3, 7, 8, 20, 36)
    weight_type, bias_type, cell_type = {
        "float32": ("float32", "float32", "float32"),
        "int8": ("int8", "int32", "int16"),
        "int16": ("int8", "int64", "int16"),
    }[dtype]
    on_input = [weights(model, (units, depth), weight_type, 2 / depth**0.5) for _ in range(4)]
    on_hidden = [weights(model, (units, units), weight_type, 3 / units**0.5) for _ in range(4)]
    gate_biases = [biases(model, units, bias_type, x.scale and x.scale * gate.scale) for gate in on_input]
    hidden = variable(model, (batch, units), dtype, **activations(model, dtype, 0.9))
    cell = variable(model, (batch, units), cell_type, scale=x.scale and 2.0 ** -model.between(9, 15))
    inputs = [x, *on_input, *on_hidden, None, None, None, *gate_biases, None, None, hidden, cell, *[None] * 4]
    for index in extra_inputs:
        inputs[index] = gate_biases[0]
    options.setdefault("fusedActivationFunction", schema.ActivationFunctionType.TANH)
    options.setdefault("cellClip", model.pick(0.0, 10.0, 0.6))
    output = model.like(hidden, (*x.shape[:2], units))
    return model.apply(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, output, "UnidirectionalSequenceLSTM", **options
    )


def stacked_lstms(model):
    first = lstm(model, "int8", timeMajor=False)
    return lstm(model, "int8", first, timeMajor=False)


def svdf(model, dtype, history_type):
    batch, depth, memory = model.pick(1, 1, 2), model.between(1, 40), model.pick(1, 3, 8, 11)
    rank, units = model.between(1, 3), model.pick(5, 8, 24)
    x = model.input((batch, depth), dtype, **activations(model, dtype, 3))
    features = weights(model, (rank * units, depth), dtype, 1 / depth**0.5)
    times = weights(model, (rank * units, memory), history_type, 1)
    history = variable(
        model,
        (batch, rank * units * memory),
        history_type,
        **activations(model, history_type, 4 if history_type != "int8" else 24),
    )
    bias = biases(model, units, "int32" if x.scale else dtype, x.scale and history.scale * times.scale)
    output = model.tensor((batch, units), dtype, **activations(model, dtype, 4))
    inputs = [x, features, times, bias, history]
    # In integers, TFLM ignores an activation, and lets an int8 history wrap around.
    fused = model.between(0, 3) if dtype == "float32" else 0
    return model.apply("SVDF", inputs, output, "SVDF", rank=rank, fusedActivationFunction=fused)


def typed(model, kind, shape=()):
    """A tensor of a type that has no quantisation."""
    tensor = model.tensor(shape, "int32")
    model.graph.tensors[tensor.index].type = getattr(schema.TensorType, kind)
    return tensor


def handle(model, name):
    return model.apply("VAR_HANDLE", [], typed(model, "RESOURCE"), "VarHandle", container="", sharedName=name)


def read(model, name, like):
    return model.apply("READ_VARIABLE", [handle(model, name)], model.like(like, like.shape))


def assign(model, name, value):
    model.apply("ASSIGN_VARIABLE", [handle(model, name), value], [])


def subgraph(model, arguments, build):
    """Returns the index of a subgraph whose outputs are build(inner model, *its inputs)."""
    inner = copy.copy(model)
    inner.graph = schema.SubGraphT()
    inner.graph.tensors, inner.graph.operators = [], []
    index = len(model.file.subgraphs)
    model.file.subgraphs.append(inner.graph)
    inputs = [inner.like(argument, argument.shape) for argument in arguments]
    inner.graph.inputs = [tensor.index for tensor in inputs]
    inner.graph.outputs = [tensor.index for tensor in as_list(build(inner, *inputs) or [])]
    return index


def call_once(model, build):
    model.apply("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=subgraph(model, [], build))


def constant_like(model, like):
    return model.constant(like.shape, like.dtype, **like.quantization)


def add(model, a, b):
    return model.apply("ADD", [a, b], model.like(a, a.shape), "Add")


def less(model, a, b):
    return model.apply("LESS", [a, b], typed(model, "BOOL", a.shape))


def sliding_window(model):
    """As a streaming convolution keeps its past."""
    fresh, kept, depth = model.between(1, 3), model.between(1, 9), model.between(3, 12)
    x = model.input((1, fresh, depth))
    past = Tensor(-1, (1, kept, depth), x.dtype, x.scale, x.zero_point)
    if model.coin():
        call_once(model, lambda inner: assign(inner, "past", constant_like(inner, past)))
    parts = [read(model, "past", past), x]
    window = model.apply(
        "CONCATENATION", parts, model.like(x, (1, kept + fresh, depth)), "Concatenation", axis=1
    )
    bounds = model.integers([0, fresh, 0]), model.integers(past.shape)
    assign(model, "past", model.apply("SLICE", [window, *bounds], model.like(x, past.shape)))
    return window


def shuffled_variables(model):
    """Reads and assignments in any order, of variables that are computed by two initialisers."""
    x = model.input(model.shape(1, 3), "float32")
    names = ["a", "b", "c"]

    def start(inner):
        for name in names:
            assign(inner, name, constant_like(inner, x))

    call_once(model, start)
    call_once(model, lambda inner: assign(inner, "b", add(inner, read(inner, "a", x), read(inner, "b", x))))
    values = [x]
    for _ in range(model.between(3, 8)):
        values.append(read(model, model.pick(*names), x))
        if model.coin():
            values.append(add(model, model.pick(*values), model.pick(*values)))
        assign(model, model.pick("a", "b"), model.pick(*values))
    return [add(model, values[1], x), read(model, "b", x)]


def branches(model):
    """Each branch assigns a variable that the other leaves alone."""
    x, choice = model.input(model.shape(1, 2), "float32"), model.input([1], "float32")
    offset = constant_like(model, x)

    def branch(own, other):
        def build(inner, value, constant):
            assign(inner, own, add(inner, read(inner, own, x), value))
            return add(inner, read(inner, other, x) if other else value, constant)

        return subgraph(model, [x, offset], build)

    condition = less(model, choice, model.tensor([1], "float32", data=[0]))
    indices = {"thenSubgraphIndex": branch("first", None), "elseSubgraphIndex": branch("second", "first")}
    y = model.apply("IF", [condition, x, offset], model.like(x, x.shape), "If", **indices)
    return [y, read(model, "second", x)]


def loop(model):
    """Its weights and its limit are passed round unchanged, and its body adds to a variable."""
    size = model.between(4, 9)
    x, limit = model.input((1, size), "float32"), model.input([1], "float32")
    operands = [
        weights(model, (size, size), "float32", 0.5),
        model.tensor([1], "float32", data=[-3]),
        limit,
        x,
    ]

    def body(inner, matrix, count, most, value):
        product = inner.apply(
            "FULLY_CONNECTED", [value, matrix, None], inner.like(x, x.shape), "FullyConnected"
        )
        assign(inner, "total", add(inner, read(inner, "total", x), product))
        return [matrix, add(inner, count, inner.tensor([1], "float32", data=[1])), most, product]

    results = model.apply(
        "WHILE",
        operands,
        [model.like(operand, operand.shape) for operand in operands],
        "While",
        condSubgraphIndex=subgraph(
            model, operands, lambda inner, _, count, most, __: less(inner, count, most)
        ),
        bodySubgraphIndex=subgraph(model, operands, body),
    )
    return [read(model, "total", x), *results[1:]]


MODELS = {
    "lstm_int8": lambda model: lstm(model, "int8"),
    "lstm_int16": lambda model: lstm(model, "int16"),
    "lstm_float": lambda model: lstm(model, "float32"),
    "stacked_lstms": stacked_lstms,
    "svdf_int8": lambda model: svdf(model, "int8", "int8"),
    "svdf_int16": lambda model: svdf(model, "int8", "int16"),
    "svdf_float": lambda model: svdf(model, "float32", "float32"),
    "sliding_window": sliding_window,
    "shuffled_variables": shuffled_variables,
    "branches": branches,
    "loop": loop,
}
