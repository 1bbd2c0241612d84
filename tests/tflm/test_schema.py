"""snugc's TFLite schema has its own names. Its numbers, types and defaults must be the official ones."""

import inspect
import re
from pathlib import Path

import pytest
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as official

OURS = re.sub("//.*", "", (Path(__file__).parents[2] / "src/import/tflite/tflite_schema.fbs").read_text())
ENUMS = {
    "Builtin": "BuiltinOperator",
    "ElementType": "TensorType",
    "Padding": "Padding",
    "Fused": "ActivationFunctionType",
}
# By width, since a mask is as well read without its sign, and a choice of two as a truth value.
SCALARS = {"ulong": "int64", "float": "float32"} | dict.fromkeys(["int", "uint", "Builtin"], "int32")
SCALARS |= dict.fromkeys(["bool", "byte", "ubyte", "ElementType", "Padding", "Fused"], "int8")


def body_of(name):
    return re.search(rf"(?:enum|table|union) {name}\b[^{{]*{{(.*?)}}", OURS, re.DOTALL)[1]


def names_of(enum):
    return {number: name for name, number in vars(enum).items() if not name.startswith("_")}


TABLES = {name: name for name in ("Tensor", "Buffer", "Metadata", "Model")}
TABLES |= {"Quantization": "QuantizationParameters", "Opcode": "OperatorCode"}
TABLES |= {"Operation": "Operator", "Subgraph": "SubGraph"}
for table, number in re.findall(r"(\w+) = (\d+)", body_of("Options")):
    TABLES[table] = names_of(official.BuiltinOptions)[int(number)]


def official_fields(table):
    """The type and the default of each field, by its number."""
    adders = [add for name, add in vars(official).items() if name.startswith(f"{table}Add")]
    found = [re.search(r"Prepend(\w+)Slot\((\d+), .*, (.*)\)", inspect.getsource(add)) for add in adders]
    return {int(m[2]): (m[1].lower().removeprefix("u").replace("bool", "int8"), float(m[3])) for m in found}


@pytest.mark.parametrize("enum", ENUMS)
def test_an_enum_has_the_official_numbers(enum):
    ours = dict(enumerate(re.findall(r"\w+", body_of(enum))))
    theirs = names_of(getattr(official, ENUMS[enum]))
    assert ours.items() >= theirs.items()


@pytest.mark.parametrize("table", TABLES)
def test_a_table_has_the_official_fields(table):
    theirs = official_fields(TABLES[table])
    fields = re.findall(r"\w+: (\S+)(?: = (\d+))? \(id: (\d+)\)", body_of(table))
    assert fields
    for kind, default, number in fields:
        assert (SCALARS.get(kind, "offsettrelative"), float(default or 0)) == theirs[int(number)], number
