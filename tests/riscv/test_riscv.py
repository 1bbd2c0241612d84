"""The `portable` target on 32-bit RISC-V under QEMU, against TensorFlow Lite Micro, byte for byte."""

import os
import subprocess
from pathlib import Path

from random_models import MODELS
from test_against_tflm import SNUGC, run_tflm
from tflite_model import Model, as_list

HERE = Path(__file__).parent
DIGITS = HERE.parents[1] / "examples/digits/digits.tflite"
SEEDS = int(os.environ.get("SNUGC_RISCV_SEEDS", "1"))
OPERATORS = (
    "add average_pool conv dense depthwise_conv mean mul network resize_bilinear softmax transposed_conv"
)

# With no FPU and no support library. QEMU allows misaligned accesses, so the compiler adds traps for them.
COMPILER = (
    "clang --target=riscv32-unknown-linux-gnu -march=rv32imc -mabi=ilp32 -mno-relax -O2 -std=c99"
    " -Wall -Wextra -Wpedantic -Wconversion -Werror -fsanitize=alignment -fsanitize-trap=alignment"
    " -ffreestanding -nostdlibinc -nostdlib -static -fuse-ld=lld"
)


def cases():
    """A name, a model's bytes, its inputs, and its number of outputs."""
    yield "digits", DIGITS.read_bytes(), [Model(0).values((1, 64, 64, 1), "int8")], 1
    for name in OPERATORS.split():
        for seed in range(SEEDS):
            model = Model([seed, *name.encode()])
            outputs = as_list(MODELS[name](model))
            inputs = [model.values(tensor.shape, tensor.dtype) for tensor in model.inputs]
            yield f"{name}{seed}", model.to_bytes(outputs), inputs, len(outputs)


def sizes(arrays):
    return "((const size_t[]){" + ", ".join(str(array.nbytes) for array in arrays) + "})"


def test_portable_is_exact_on_riscv32(tmp_path):
    includes, runs, given, expected = "", "", b"", {}
    for name, model_bytes, inputs, output_count in cases():
        model = tmp_path / f"{name}.tflite"
        model.write_bytes(model_bytes)
        command = [
            SNUGC,
            "compile",
            model,
            "-o",
            tmp_path / name,
            "--name",
            f"m_{name}",
            "--target",
            "portable",
        ]
        subprocess.run(command, check=True, capture_output=True)
        outputs = run_tflm(model_bytes, inputs, output_count)
        includes += f'#include "{name}/m_{name}.h"\n'
        runs += f" X(m_{name}, M_{name.upper()}, {sizes(inputs)}, {sizes(outputs)})"
        given += b"".join(array.tobytes() for array in inputs)
        expected[name] = b"".join(array.tobytes() for array in outputs)
    (tmp_path / "models.h").write_text(f"{includes}#define MODELS(X){runs}\n")
    (tmp_path / "inputs.bin").write_bytes(given)

    sources = [HERE / "start.c", *tmp_path.glob("*/*.c")]
    subprocess.run([*COMPILER.split(), f"-I{HERE}", "-I.", *sources, "-o", "image"], cwd=tmp_path, check=True)
    with (tmp_path / "inputs.bin").open("rb") as file:
        printed = subprocess.check_output(["qemu-riscv32", "./image"], cwd=tmp_path, stdin=file)
    for name, wanted in expected.items():
        assert printed[: len(wanted)] == wanted, name
        printed = printed[len(wanted) :]
    assert printed == b""
