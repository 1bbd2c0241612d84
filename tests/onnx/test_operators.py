"""What ONNX's node tests leave out, against ONNX Runtime: old opsets, its own operators, control flow."""

import numpy as np
import pytest
from onnx import AttributeProto, helper
from onnx_model import CLAIMS, Model, call, check, declare, error_of, report_of, saved

F = np.float32


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 12, 13, 17, 18, 21])
def test_attributes_that_became_inputs(opset, tmp_path):
    m = Model(opset)

    def node(operator, x, since, *, outputs=1, **lists):
        add = getattr(m, operator)
        return (
            add(x, *lists.values(), outputs=outputs) if opset >= since else add(x, outputs=outputs, **lists)
        )

    x = m.conv(m.input(2, 3, 5, 4), 3, 4)
    scales = F([1, 1, 1.6, 2.5])
    outputs = [
        node("Clip", x, 11, min=F(-0.25), max=F(0.5)),
        node("Pad", x, 11, pads=[0, 1, -1, 2, 0, 0, 3, -2]),
        node("Slice", x, 10, starts=[1, -3], ends=[99, -1], axes=[1, 2]),
        node("Squeeze", node("Unsqueeze", x, 13, axes=[4, 1]), 13, axes=[1]),
        node("ReduceSum", x, 13, axes=[1, 3]),
        node("ReduceLogSumExp", x, 18, axes=[2]),
        *node("Split", x, 13, outputs=2, split=[1, 1]),
        m.Softmax(x),
        m.LogSoftmax(x, axis=2),
        m.Hardmax(x, axis=2),
        m.Dropout(x),
    ]
    for mode in ["nearest", "linear"]:
        if opset < 10:
            outputs.append(
                m.Upsample(x, mode=mode, scales=scales) if opset < 9 else m.Upsample(x, scales, mode=mode)
            )
        else:
            outputs += [
                m.Resize(x, *[F([])] * (opset > 10), s, mode=mode) for s in (scales, F([1, 1, 0.7, 0.6]))
            ]
    check(m, outputs, tmp_path)


@pytest.mark.parametrize(
    "mode", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "half_pixel_symmetric"]
)
def test_resize_breaks_ties_as_onnx_runtime_does(mode, tmp_path):
    m = Model()
    x = m.input(1, 2, 6, 9)
    outputs = [
        m.Resize(
            x, "", "", [1, 2, rows, 2 * rows + 1], coordinate_transformation_mode=mode, nearest_mode=rounding
        )
        for rows in range(1, 14)
        for rounding in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    ]
    check(m, [m.Concat(*[m.Flatten(y) for y in outputs], axis=1)], tmp_path)


def test_resize_along_other_axes(tmp_path):
    m = Model()
    outputs = [
        m.Resize(m.input(*shape), "", F(scales), mode=mode)
        for mode in ["nearest", "linear"]
        for shape, scales in [
            ((1, 4, 5, 3), (1, 2, 1.5, 1)),
            ((4, 5), (2, 0.6)),
            ((1, 2, 3, 4, 5), (1, 1, 2, 2, 2)),
        ]
    ]
    check(m, outputs, tmp_path)


@pytest.mark.parametrize("seed", range(20))
def test_random_windows(seed, tmp_path):
    m = Model(seed=seed)
    rank = 1 + seed % 2

    def draw(least, most):
        return m.random.integers(least, most + 1, rank).tolist()

    x = m.input(1 + seed // 10, 4, *draw(9, 12))
    sizes, strides, groups = draw(3, 4), draw(1, 3), int(m.random.choice([1, 2, 4]))
    window = {"kernel_shape": sizes, "strides": strides}
    if seed % 3:
        window |= {"pads": draw(0, 2) + draw(0, 2), "dilations": draw(1, 2)}
    else:
        window["auto_pad"] = m.random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    ceil_mode = int(m.random.integers(2))
    extra = [int(m.random.integers(stride)) for stride in strides]
    outputs = [
        m.Conv(x, m.values(8, 4 // groups, *sizes), m.values(8), group=groups, **window),
        m.ConvTranspose(
            x, m.values(4, 3, *sizes), m.values(3 * groups), group=groups, output_padding=extra, **window
        ),
        m.MaxPool(x, ceil_mode=ceil_mode, **window),
        m.LpPool(x, p=3, ceil_mode=ceil_mode, **window),
        *[m.AveragePool(x, ceil_mode=ceil_mode, count_include_pad=count, **window) for count in (0, 1)],
    ]
    check(m, outputs, tmp_path)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("operator", "gates", "attributes"),
    [("LSTM", 4, {}), ("GRU", 3, {}), ("GRU", 3, {"linear_before_reset": 1}), ("RNN", 1, {})],
)
def test_recurrent_layers(operator, gates, attributes, direction, tmp_path):
    m = Model()
    count, states = 1 + (direction == "bidirectional"), 1 + (operator == "LSTM")
    if direction == "reverse":
        attributes = attributes | {
            "activations": {4: ["Sigmoid", "Relu", "Relu"], 3: ["Sigmoid", "Relu"], 1: ["Relu"]}[gates]
        }
    operands = [
        m.input(5, 2, 3),
        *[m.values(count, gates * 4, n) for n in (3, 4)],
        m.values(count, gates * 8),
    ]
    operands += [np.int32([5, 5]), *[m.input(count, 2, 4) for _ in range(states)]]
    outputs = getattr(m, operator)(
        *operands, hidden_size=4, direction=direction, outputs=1 + states, **attributes
    )
    check(m, outputs, tmp_path)


@pytest.mark.parametrize(
    "equation",
    ["abc,cd->dba", "bhqd,bhkd->bhqk", "a...c,...cd", "ab,bc,cd->ad", "ab,cd->bd", "ab,ab->", "ba"],
)
def test_einsum(equation, tmp_path):
    m = Model()
    terms = equation.split("->")[0].replace("...", "xy").split(",")
    operands = [m.input(*[2 + ord(letter) % 4 for letter in term]) for term in terms]
    check(m, m.Einsum(*operands, equation=equation), tmp_path)


def test_products_with_a_constant_on_either_side(tmp_path):
    m = Model()
    x = m.input(2, 3, 4)
    outputs = [m.MatMul(m.values(5, 3), x), m.MatMul(x, m.values(4)), m.MatMul(m.values(3), x)]
    outputs += [
        m.MatMul(x, m.values(2, 4, 5)),
        m.Gemm(m.values(4, 2), m.input(4, 3), m.values(2, 1), transA=1, alpha=2.0),
    ]
    check(m, outputs, tmp_path)


def test_shape_arithmetic_with_empty_values(tmp_path):
    m = Model()
    x = m.input(2, 3, 4)
    nothing = m.Slice(m.Shape(x), [3], [9])
    first = m.Mul(m.ReduceProd(m.Shape(x, end=2)), m.ReduceProd(nothing))
    shape = m.Concat(m.Cast(m.Cast(nothing, to=1), to=7), first, m.Range(3, 3, 1), [-1], axis=0)
    check(m, m.Concat(m.Reshape(x, shape), m.values(0, 4), axis=0), tmp_path)


def quantized(m, shape, dtype, scale=0.02, constant=False):
    values = m.values(*shape, dtype=dtype)
    return [
        values if constant else m.feed(values),
        F(scale),
        np.array(100 if dtype == "uint8" else -7, dtype),
    ]


MICROSOFT = {
    "QGemm": lambda m, q, out: m.QGemm(
        *q(2, 9), *q(4, 9, constant=True), m.values(4, dtype="int32"), *out, transB=1, alpha=0.5
    ),
    "QLinearAdd": lambda m, q, out: m.QLinearAdd(*q(2, 9), *q(9), *out),
    "QLinearMul": lambda m, q, out: m.QLinearMul(*q(2, 9), *q(2, 1, constant=True), *out),
    "QLinearSigmoid": lambda m, q, out: m.QLinearSigmoid(*q(30), *out),
    "QLinearLeakyRelu": lambda m, q, out: m.QLinearLeakyRelu(*q(30), *out, alpha=0.3),
    "QLinearAveragePool": lambda m, q, out: m.QLinearAveragePool(*q(1, 2, 5, 4), *out, kernel_shape=[2, 3]),
    "QLinearGlobalAveragePool": lambda m, q, out: m.QLinearGlobalAveragePool(
        *q(1, 2, 5, 4), *out, channels_last=1
    ),
    "QLinearSoftmax": lambda m, q, out: m.QLinearSoftmax(
        *q(3, 5), F(1 / 256), np.array(np.iinfo(out[1].dtype).min, out[1].dtype), opset=13
    ),
    "QLinearConcat": lambda m, q, out: m.QLinearConcat(
        *out, *q(2, 3), *q(2, 4, scale=0.03), *q(2, 1), axis=1
    ),
    "QLinearWhere": lambda m, q, out: m.QLinearWhere(
        m.input(9, dtype="bool"), *q(9), *q(9, scale=0.03), *out
    ),
    "QuantizeLinear": lambda m, q, out: m.QuantizeLinear(m.input(30), *out),
    "DequantizeLinear": lambda m, q, out: m.QuantizeLinear(m.DequantizeLinear(*q(30)), *out),
}


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize(
    "operator",
    [name.split(".")[-1] for name in CLAIMS if name.startswith("com.microsoft") and "Dynamic" not in name],
)
def test_operators_of_onnx_runtime(operator, dtype, tmp_path):
    m = Model()
    out = quantized(m, (), dtype, scale=0.04, constant=True)[1:]
    y = MICROSOFT[operator](m, lambda *shape, **options: quantized(m, shape, dtype, **options), out)
    for node in m.nodes:
        node.domain = "com.microsoft"
    # Integer kernels round otherwise than floats do.
    check(m, y, tmp_path, dtype=dtype, slack=1)


def test_scales_that_are_computed(tmp_path):
    m = Model()
    x = m.input(2, 30)
    scale = m.Div(m.ReduceMax(m.Abs(x), keepdims=0), F(127))
    check(m, m.DequantizeLinear(m.QuantizeLinear(x, scale, np.int8(3)), scale, np.int8(3)), tmp_path)


def test_quantised_layers_become_integer_ones(tmp_path):
    m = Model()

    def snapped(x, scale):
        return m.DequantizeLinear(m.QuantizeLinear(x, F(scale), np.uint8(128)), F(scale), np.uint8(128))

    def weights(shape, axis):
        scales = np.abs(m.values(shape[axis])) / 200 + 0.001
        return m.DequantizeLinear(
            m.values(*shape, dtype="int8"), scales, np.zeros(shape[axis], np.int8), axis=axis
        )

    x = snapped(m.input(1, 2, 8, 6), 0.01)
    x = snapped(m.Conv(x, weights((4, 2, 3, 3), 0)), 0.02)
    x = snapped(m.Conv(x, weights((4, 1, 3, 3), 0), group=4), 0.02)
    x = snapped(m.ConvTranspose(x, weights((4, 3, 2, 2), 1), strides=[2, 2]), 0.02)
    x = snapped(m.MatMul(snapped(m.Flatten(x), 0.02), weights((96, 5), 1)), 0.04)
    model = check(m, x, tmp_path, slack=0.081)
    report = report_of(model, tmp_path)
    types = [operator["type"] for operator in report["operators"]]
    assert (types.count("quantize"), types.count("dequantize")) == (1, 1)


@pytest.mark.parametrize("is_constant", [True, False])
def test_a_quantised_layer_norm_stays_in_integers_if_its_scale_is_constant(is_constant, tmp_path):
    m = Model()
    x = m.DequantizeLinear(*quantized(m, (2, 5, 24), "int8"))
    y = m.LayerNormalization(x, m.values(24) if is_constant else m.input(24), m.values(24))
    y = m.QuantizeLinear(y, F(0.03), np.int8(4))
    model = check(m, y, tmp_path, dtype="int8", slack=1, compiles=True)
    types = [operator["type"] for operator in report_of(model, tmp_path)["operators"]]
    assert ("dequantize" not in types) == is_constant


def test_an_integer_input_tells_its_scale(tmp_path):
    m = Model()
    model = check(m, m.Relu(m.DequantizeLinear(*quantized(m, (1, 9), "uint8", scale=0.5))), tmp_path)
    assert {"scale": 0.5, "zero_point": 100}.items() <= report_of(model, tmp_path)["inputs"][0].items()


def branches(m, x):
    """Both read a value whose transpose is pending, and one reads a constant of the outer graph."""
    weights = m.constant(m.values(4, 4, 1, 1))
    first, second = Model(prefix="a"), Model(prefix="b")
    return {"then_branch": first.graph(first.Conv(x, weights)), "else_branch": second.graph(second.Neg(x))}


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("holds", [False, True])
def test_if(holds, is_constant, tmp_path):
    m = Model()
    x = m.conv(m.input(1, 2, 5, 3), 2, 4)
    condition = np.array(holds) if is_constant else m.feed(np.array([holds]))
    model = check(m, m.Relu(m.If(condition, **branches(m, x))), tmp_path)
    assert ("if" in [operator["type"] for operator in report_of(model, tmp_path)["operators"]]) != is_constant


@pytest.mark.parametrize(("limit", "condition"), [(4, None), (None, True), (2, True), (0, True), (9, False)])
def test_loop(limit, condition, tmp_path):
    m, body = Model(), Model(prefix="b")
    step = m.Abs(m.input(2, 3))
    count, goes_on, total = body.input(dtype="int64"), body.input(dtype="bool"), body.input(2, 3)
    total = body.Add(body.Add(total, step), body.Cast(count, to=1))
    goes_on = (
        body.Identity(goes_on) if condition is None else body.Less(body.ReduceSum(total, keepdims=0), F(50))
    )
    operands = ["" if x is None else m.feed(np.array(x)) for x in (limit, condition)]
    graph = body.graph(declare(goes_on, dtype="bool"), total)
    check(m, m.Loop(*operands, m.values(2, 3), body=graph), tmp_path, compiles=limit == 2)


def function(name, inputs, nodes, **options):
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, inputs, ["y"], nodes, opsets, **options)


def test_functions(tmp_path):
    leaky = helper.make_node("LeakyRelu", ["clipped"], ["y"])
    leaky.attribute.append(AttributeProto(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT))
    inner = [helper.make_node("Clip", ["x", "least"], ["clipped"]), leaky]
    outer = [helper.make_node("Inner", ["x"], ["y"], domain="local", slope=0.25)]
    m = Model()
    m.functions += [
        function("Inner", ["x", "least"], inner, attribute_protos=[helper.make_attribute("slope", 0.5)]),
        function("Outer", ["x"], outer),
    ]
    x = m.input(20)
    check(m, [m.Inner(x, F(-0.5), domain="local"), m.Outer(x, domain="local")], tmp_path)


@pytest.mark.parametrize(
    ("calls", "depth", "status", "message"),
    [(1, 1, 2, "may call itself"), (9, 25, 3, "limit of 262,144 operators")],
)
def test_endless_functions(calls, depth, status, message, tmp_path):
    m = Model()
    names = ["x", *[f"t{i}" for i in range(calls - 1)], "y"]
    for level in range(depth):
        callee = f"F{level + 1}" if level + 1 < depth else "F0" if calls == 1 else "Identity"
        domain = "" if callee == "Identity" else "local"
        nodes = [helper.make_node(callee, [names[i]], [names[i + 1]], domain=domain) for i in range(calls)]
        m.functions.append(function(f"F{level}", ["x"], nodes))
    assert message in error_of(m.proto(m.F0(m.input(2), domain="local")), tmp_path, status=status)


def test_a_custom_operator_needs_the_flag_and_a_shape(tmp_path):
    m = Model()
    y = m.Sharpen(m.conv(m.input(1, 2, 5, 3), 2, 4), domain="local", amount=0.5)
    assert "local.Sharpen 'v5': snugc has no such operator" in error_of(m.proto(y), tmp_path, status=3)
    assert "no fixed shape for its output" in error_of(m.proto(y), tmp_path, "--custom-ops", status=3)
    model = saved(m.proto(declare(y, [1, 4, 5, 3])), tmp_path)
    assert call("compile", model, "--custom-ops", "-o", tmp_path / "c").returncode == 0
    assert "sharpen" in (tmp_path / "c/net.h").read_text().lower()
