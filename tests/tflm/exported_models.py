"""Seeded models of what converters write and TensorFlow Lite Micro mostly cannot run."""

import numpy as np
from flatbuffers import flexbuffers
from recurrent_models import converted, custom, reshaped
from stateful_models import add, subgraph, typed
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema


def top_k(m):
    x = m.input((*m.shape(1, 2)[1:], m.between(8, 200)), m.pick("int8", "uint8", "float32"))
    shape = (*x.shape[:-1], m.between(1, 8))
    return m.apply("TOPK_V2", [x, m.integers(shape[-1])], [m.like(x, shape), m.tensor(shape, "int32")])


def best_boxes(m, anchors=None):
    """The end of a detector without suppression."""
    batch, anchors, count = 1 if anchors else m.between(1, 2), anchors or m.between(9, 60), m.between(2, 9)
    boxes, scores = (
        m.input((batch, anchors, 4), "float32"),
        m.input((batch, anchors, 5), m.pick("int8", "float32")),
    )
    best = m.apply("REDUCE_MAX", [scores, m.integers([2])], m.like(scores, (batch, anchors)), "Reducer")
    kept = [m.like(scores, (batch, count)), m.tensor((batch, count), "int32")]
    m.apply("TOPK_V2", [best, m.integers(count)], kept)
    picked = m.like(boxes, (batch, count, 4))
    return [m.apply("GATHER", [boxes, kept[1]], picked, "Gather", axis=1, batchDims=1), *kept]


def suppression(m):
    count, most, gives_scores = m.between(20, 90), m.between(3, 40), m.coin()
    limits = [m.tensor((), "float32", data=value) for value in (m.near(0.15), m.near(0.5), 0)]
    inputs = [m.input((count, 4), "float32"), m.input((count,), "float32"), m.integers(most), *limits]
    outputs = [m.tensor((most,), "int32"), m.tensor((most,), "float32"), m.tensor((), "int32")]
    if gives_scores:
        return m.apply("NON_MAX_SUPPRESSION_V5", inputs, outputs)
    return m.apply("NON_MAX_SUPPRESSION_V4", inputs[:-1], outputs[::2])


def detections(m, is_regular=False, anchors=None, classes=None, dtype=None):
    """The converter often leaves out the shapes of its outputs."""
    anchors, classes, most = anchors or m.between(30, 120), classes or m.between(1, 6), m.between(3, 30)
    dtype = dtype or m.pick("float32", "uint8", "int8")
    shapes = [(1, anchors, m.pick(4, 4, 6)), (1, anchors, classes + m.between(0, 1))]
    inputs = [m.input(shape, dtype) for shape in shapes]
    centres = np.hstack([m.rng.uniform(0, 1, (anchors, 2)), m.rng.uniform(0.3, 0.7, (anchors, 2))])
    if dtype == "uint8":
        inputs.append(m.tensor(centres.shape, dtype, 1 / 255, 0, centres * 255))
    else:
        inputs = [
            *(converted(m, x, "float32") for x in inputs),
            m.tensor(centres.shape, "float32", data=centres),
        ]
    shapes = [()] * 4 if m.coin() else [(1, most, 4), (1, most), (1, most), (1,)]
    outputs = custom(
        m, "TFLite_Detection_PostProcess", inputs, [m.tensor(shape, "float32") for shape in shapes]
    )
    options = {
        "max_detections": most,
        "max_classes_per_detection": 1,
        "detections_per_class": m.between(1, 8),
        "use_regular_nms": is_regular,
        "num_classes": classes,
        "nms_score_threshold": m.near(0.4, 4),
        "nms_iou_threshold": m.near(0.3),
        **{f"{name}_scale": m.near(7) for name in "yxhw"},
    }
    m.graph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
    return outputs


def rescaling_concatenation(m):
    parts = [m.input((4, 9, m.between(4, 9)), "uint8") for _ in range(3)]
    shape = (4, 9, sum(part.shape[2] for part in parts))
    y = m.like(parts[0], shape) if m.coin() else m.tensor(shape, "uint8")
    return m.apply("CONCATENATION", parts, y, "Concatenation", axis=2)


def sparse(m, values, block=1, **quantization):
    """Compressed along its last axis, in blocks along that."""
    blocks = values.reshape(-1, values.shape[-1] // block, block)
    is_stored = blocks.any(axis=2)
    tensor = m.tensor(values.shape, values.dtype, data=blocks[is_stored], **quantization)
    table = m.graph.tensors[tensor.index].sparsity = schema.SparsityParametersT()
    extents = [*values.shape[:-1], 0, block][: values.ndim + (block > 1)]
    table.traversalOrder, table.blockMap = list(range(len(extents))), [values.ndim - 1] * (block > 1)
    table.dimMetadata = [schema.DimensionMetadataT() for _ in extents]
    for level, extent in zip(table.dimMetadata, extents, strict=True):
        level.denseSize = extent
    level = table.dimMetadata[values.ndim - 1]
    level.format = schema.DimensionType.SPARSE_CSR
    for field, numbers in [
        ("Segments", [0, *np.cumsum(is_stored.sum(axis=1))]),
        ("Indices", is_stored.nonzero()[1]),
    ]:
        kind = m.pick("Int32Vector", "Uint16Vector", "Uint8Vector")
        vector = getattr(schema, f"{kind}T")()
        vector.values = [int(number) for number in numbers]
        setattr(level, f"array{field}", vector)
        setattr(level, f"array{field}Type", getattr(schema.SparseIndexVector, kind))
    return tensor


def pruned_layer(m):
    dtype, shape = m.pick("float32", "float16", "int8"), (m.between(5, 9), 4 * m.between(2, 5))
    values = m.values(shape, dtype).clip(-127) * (m.rng.random(shape) < 0.3)
    steps = {"scale": 0.002, "zero_point": 0} if dtype == "int8" else {}
    stored = sparse(m, values.astype(dtype), m.pick(1, 4), **steps)
    weights = m.apply("DENSIFY", [stored], m.like(stored, shape))
    if dtype == "float16":
        weights = converted(m, weights, "float32")
    x = m.input((3, shape[1]), weights.dtype)
    return m.apply("FULLY_CONNECTED", [x, weights, None], m.tensor((3, shape[0]), x.dtype), "FullyConnected")


def composite(m):
    """One within another, each with a constant argument."""

    def call(outer, operands, build):
        outputs = outer.apply("STABLEHLO_COMPOSITE", operands, [outer.like(x, x.shape) for _ in range(2)])
        operator = outer.graph.operators[-1]
        operator.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
        options = operator.builtinOptions2 = schema.StableHLOCompositeOptionsT()
        options.name, options.compositeAttributes = "test.twice", list(flexbuffers.Dumps({}))
        options.decompositionSubgraphIndex = subgraph(outer, operands, build)
        return outputs

    def leaf(inner, a, b):
        return [add(inner, a, b), inner.apply("TANH", [a], inner.like(a, a.shape))]

    x = m.input(m.shape(2, 4), "float32")
    return call(
        m, [x, m.constant(x.shape, "float32")], lambda inner, a, b: call(inner, [add(inner, a, b), b], leaf)
    )


def spectra(m):
    lengths = (m.pick(1, 1, 2, 4), m.pick(2, 4, 16, 64, 256))
    x = m.input((m.between(2, 4), *(max(length + m.pick(0, 0, -1, 3), 1) for length in lengths)), "float32")
    shape = (x.shape[0], lengths[0], lengths[1] // 2 + 1)
    bins = m.apply("RFFT2D", [x, m.integers(lengths)], typed(m, "COMPLEX64", shape))
    shape = (shape[0] * shape[1], shape[2])
    bins = m.apply("RESHAPE", [bins, m.integers(shape)], typed(m, "COMPLEX64", shape))
    return [m.apply(name, [bins], m.tensor(shape, "float32")) for name in ("COMPLEX_ABS", "REAL", "IMAG")]


def volume_convolution(m):
    sizes, strides, dilations = (m.rng.integers(1, end, 3) for end in (4, 3, 3))
    x, is_valid = m.input((m.between(1, 2), *m.rng.integers(5, 8, 3), 2), "float32"), m.coin()
    extents = -(-(x.shape[1:4] - is_valid * (sizes - 1) * dilations) // strides)
    options = {f"stride{axis}": int(stride) for axis, stride in zip("DHW", strides, strict=True)}
    options |= {f"dilation{axis}Factor": int(rate) for axis, rate in zip("DHW", dilations, strict=True)}
    inputs = [x, m.constant((*sizes, 2, 3), "float32"), m.constant((3,), "float32")]
    y = m.tensor((x.shape[0], *extents, 3), "float32")
    return m.apply(
        "CONV_3D", inputs, y, "Conv3D", padding=int(is_valid), fusedActivationFunction=1, **options
    )


def angles(m):
    """With zeros of both signs."""
    special = m.tensor((8, 1), "float32", data=[1, 1, 1, 1, 0, 0, -0.0, -0.0])
    x, y = (m.input((8, 8), "float32") for _ in range(2))
    x = m.apply("MUL", [x, special], m.like(x, x.shape), "Mul")
    y = m.apply("MUL", [y, reshaped(m, special, [1, 8])], m.like(x, x.shape), "Mul")
    return m.apply("ATAN2", [y, x], m.like(x, x.shape))


def one_hot(m):
    x, depth, axis = m.input((3, 4, 9), "float32"), m.between(5, 10), m.between(0, 2)
    indices = m.apply("ARG_MAX", [x, m.integers(2)], m.tensor((3, 4), "int32"), "ArgMax", outputType=2)
    shape = [3, 4]
    shape.insert(axis, depth)
    operands = [indices, m.integers(depth), m.constant((), "float32"), m.constant((), "float32")]
    return m.apply("ONE_HOT", operands, m.tensor(shape, "float32"), "OneHot", axis=axis)


MODELS = {
    "top_k": top_k,
    "best_boxes": best_boxes,
    "suppression": suppression,
    "detections": detections,
    "regular_detections": lambda m: detections(m, is_regular=True),
    "rescaling_concatenation": rescaling_concatenation,
    "pruned_layer": pruned_layer,
    "composite": composite,
    "spectra": spectra,
    "volume_convolution": volume_convolution,
    "angles": angles,
    "one_hot": one_hot,
}
