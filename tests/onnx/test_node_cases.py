"""ONNX's own node tests. Each passes or is refused, and a refusal needs a reason that the docs give."""

import contextlib
import copy
import re
import warnings

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx_model import CLAIMS, TYPES, Model, RefusedError, assert_close, element_type, reference, run

with warnings.catch_warnings(action="ignore"):
    CASES = collect_testcases(None)

# The operands that snugc needs while it compiles.
REDUCTIONS = [operator for operator in CLAIMS if operator.startswith("Reduce")]
SHAPED = "Reshape Squeeze Unsqueeze Expand Tile Split CumSum Trilu OneHot Upsample TopK".split()  # noqa: SIM905
CONSTANT_OPERANDS = {
    **{operator: [1] for operator in REDUCTIONS + SHAPED},
    **{
        operator: [1, 2]
        for operator in ["Conv", "ConvTranspose", "DFT", "QuantizeLinear", "DequantizeLinear"]
    },
    **{operator: [1, 2, 3] for operator in ["Resize", "Pad", "STFT"]},
    **{operator: [1, 2, 3, 4] for operator in ["Slice", "LSTM", "GRU", "RNN"]},
    "QLinearConv": range(1, 9),
    "QLinearMatMul": range(1, 8),
    "ConstantOfShape": [0],
    "Range": [0, 1, 2],
    "Dropout": [2],
    **{f"{name}Window": [0] for name in ["Hann", "Hamming", "Blackman"]},
    "NonMaxSuppression": [2, 3, 4],
}

# What may be refused of an operator and a type that the table claims.
ANY_OPERATOR = "empty|the limit is 6"
LIMITS = {
    "Attention": "it has a window|cannot use its input 6|cannot make its output 3|not as long as its keys",
    "AveragePool": "ONNX and ONNX Runtime differ",
    "BatchNormalization": "training",
    "ConvTranspose": "the limit is 4 axes",
    "Dropout": "training",
    "Einsum": "diagonal",
    "GridSample": "cubic|reflection|the limit is 4 axes",
    "If": "Sequence|Optional",
    "LSTM": "peepholes",
    "Loop": "is not constant",
    "MaxPool": "cannot make its output 1",
    "Resize": "tf_crop_and_resize|antialiases|ONNX and ONNX Runtime differ",
    "Scan": "opset 8",
    "ScatterElements": "its reduction",
    "ScatterND": "its reduction",
}

COMPILED = {
    "test_conv_with_strides_and_asymmetric_padding",
    "test_gather_elements_negative_indices",
    "test_group_normalization_example",
    "test_if",
}


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def type_of(value):
    """None for what is no tensor."""
    number = value.type.tensor_type.elem_type
    return helper.tensor_dtype_to_np_dtype(number).name if number else None


def prepared(case):
    """The model with initialisers for what must be constant, and its other inputs by name."""
    model = copy.deepcopy(case.model)
    # A test has the opset in which its operator last changed.
    for opset in model.opset_import:
        opset.version = max(opset.version, 7) if opset.domain == "" else opset.version
    constants = set()
    for node in reversed(model.graph.node):
        constants |= {
            name for i, name in enumerate(node.input) if i in CONSTANT_OPERANDS.get(node.op_type, [])
        }
        if constants & set(node.output) - {""} and node.op_type not in ("Shape", "Size"):
            constants |= set(node.input)
    feeds = {}
    for declared, value in zip(model.graph.input, case.data_sets[0][0], strict=True):
        if type_of(declared) and (declared.name in constants or as_array(value).size == 0):
            model.graph.initializer.append(numpy_helper.from_array(as_array(value), declared.name))
        elif type_of(declared) in TYPES:
            feeds[declared.name] = as_array(value)
    return model, feeds


def shape_flags(feeds):
    return [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in feeds.items() if x.ndim]


def operator_of(case):
    nodes = case.model.graph.node
    return nodes[0].op_type if len(nodes) == 1 and "expanded" not in case.name else None


def data_type_of(case):
    graph = case.model.graph
    is_output = operator_of(case) in (
        "QuantizeLinear",
        "Where",
        "OneHot",
        "ConstantOfShape",
        "HannWindow",
        "HammingWindow",
        "BlackmanWindow",
        "Constant",
        "If",
    )
    return type_of(graph.output[0] if is_output else graph.input[0])


def is_claimed(case):
    graph, operator = case.model.graph, operator_of(case)
    if operator not in CLAIMS or any(type_of(value) not in TYPES for value in [*graph.input, *graph.output]):
        return False
    return data_type_of(case) in CLAIMS[operator]


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """Runs every case. Gives the message for each that is refused, and the fault of each that fails."""
    folder = tmp_path_factory.mktemp("cases")
    refused, wrong = {}, {}
    for case in CASES:
        model, feeds = prepared(case)
        try:
            outputs = run(model, feeds.values(), folder, *shape_flags(feeds), compiles=case.name in COMPILED)
            if operator_of(case) == "NonMaxSuppression":  # snugc's output has a fixed size
                outputs = [outputs[0][outputs[0][:, 0] >= 0]]
            assert_close(outputs, map(as_array, case.data_sets[0][1]), rtol=case.rtol)
        except RefusedError as error:
            refused[case.name] = str(error)
        except AssertionError as error:
            wrong[case.name] = str(error)
    print(f"{len(CASES) - len(refused) - len(wrong)} of {len(CASES)} pass, and {len(refused)} are refused")
    return refused, wrong


def test_none_is_wrong(refusals):
    assert refusals[1] == {}
    assert COMPILED.issubset({case.name for case in CASES} - set(refusals[0]))


def test_what_the_table_claims_is_not_refused(refusals):
    unexplained = {}
    for case in filter(is_claimed, CASES):
        reasons = "|".join([ANY_OPERATOR, LIMITS.get(operator_of(case), ANY_OPERATOR)])
        if case.name in refusals[0] and not re.search(reasons, refusals[0][case.name]):
            unexplained[case.name] = refusals[0][case.name]
    assert unexplained == {}


def retyped(case, dtype):
    """The case with that type for every float tensor, or None if ONNX has no such operator."""
    model, feeds = prepared(case)
    graph, floats = model.graph, ("float32", "float64")
    changed = [value for value in graph.input if type_of(value) in floats]
    if not changed or {x.name for x in changed} & {x.name for x in graph.initializer}:
        return None
    if any(type_of(value) not in [*TYPES, *floats] for value in [*graph.input, *graph.output]):
        return None
    for value in [*changed, *graph.output]:
        if type_of(value) in floats:
            value.type.tensor_type.elem_type = element_type(dtype)
    try:
        onnx.checker.check_model(model, full_check=True)
    except onnx.shape_inference.InferenceError:
        return None
    random = np.random.default_rng(0)
    choices = {"bool": [0, 1], "uint8": [1, 2, 3, 200]}.get(dtype, [-3, -2, -1, 1, 2, 3])
    for value in changed:
        feeds[value.name] = random.choice(
            choices, [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        ).astype(dtype)
    return model, feeds


def evaluated(model, feeds):
    # ONNX's reference lacks the first, and pads the second with NaN.
    if model.graph.node[0].op_type in ("Scatter", "MaxPool"):
        return reference(model, feeds)
    outputs = ReferenceEvaluator(model).run(None, feeds)  # NumPy widens the sums of int32
    return [np.asarray(x, type_of(declared)) for x, declared in zip(outputs, model.graph.output, strict=True)]


def own_case(operator, dtype):
    """For the operators whose node tests have no floats to replace."""
    m = Model(opset=9 if operator == "Upsample" else 21)
    result = dtype
    if operator == "OneHot":
        y = m.OneHot(m.feed(np.array([2, 0, 1])), np.array(3), m.feed(np.array([0, 1], dtype)))
    elif operator == "QLinearConv":
        scale, zero = np.float32(0.02), np.array(3, dtype)
        x, weights = m.input(1, 2, 4, 4, dtype=dtype), m.values(3, 2, 1, 1, dtype=dtype)
        y = m.QLinearConv(x, scale, zero, weights, scale, zero, np.float32(0.0625), zero)
    elif operator == "Upsample":
        y = m.Upsample(m.input(1, 2, 3, 3, dtype=dtype), np.float32([1, 1, 2, 3]))
    elif operator in ("Cast", "CastLike"):
        x, result = m.input(3, 4, dtype=dtype), "float32"
        y = m.Cast(x, to=element_type(result)) if operator == "Cast" else m.CastLike(x, np.float32(0))
    elif operator == "Equal":
        y, result = m.Equal(m.feed(np.array([0, 1, 1], dtype)), m.feed(np.array([0, 0, 1], dtype))), "bool"
    else:
        y = getattr(m, operator)(m.input(3, 4, dtype=dtype))
    return m.proto(y, dtype=result), m.feeds


OWN_CASES = {"Cast", "CastLike", "Equal", "EyeLike", "OneHot", "QLinearConv", "Trilu", "Upsample"}
# These have their type in an attribute, a constant or a graph, so their tests cannot be given another.
NOT_RETYPED = {
    "Constant",
    "ConstantOfShape",
    "DequantizeLinear",
    "If",
    "Loop",
    "QuantizeLinear",
    "Range",
    "Scan",
}


@pytest.mark.parametrize("dtype", TYPES)
def test_each_claimed_type_works(refusals, dtype, tmp_path):
    """Where no node test has the type, one is given it, and ONNX's reference says what comes out."""
    left = {operator for operator, types in CLAIMS.items() if dtype in types and "." not in operator}
    left -= {
        operator_of(case)
        for case in filter(is_claimed, CASES)
        if case.name not in refusals[0] and data_type_of(case) == dtype
    }
    for case in CASES:
        if operator_of(case) in left and (changed := retyped(case, dtype)):
            print(case.name)
            with contextlib.suppress(RefusedError):
                assert_close(run(changed[0], changed[1].values(), tmp_path), evaluated(*changed))
                left.remove(operator_of(case))
    for operator in sorted(left & OWN_CASES):
        print(operator)
        model, feeds = own_case(operator, dtype)
        assert_close(run(model, feeds.values(), tmp_path), evaluated(model, feeds))
    assert left - OWN_CASES <= NOT_RETYPED
