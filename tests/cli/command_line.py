"""What the command-line tests share: a way to call snugc, and a few models."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro import runtime
from tflite_model import Model

ROOT = Path(__file__).parents[2]
SNUGC = Path(os.environ.get("SNUGC", ROOT / "build/release/snugc")).absolute()
EXAMPLE = ROOT / "examples/digits"
DIGITS = EXAMPLE / "digits.tflite"
SEVEN = EXAMPLE / "samples/7.npy"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wcast-qual", "-Werror"]


def compiler(family, is_for_arm):
    if not is_for_arm:
        return [family]
    clang = ["clang", "--target=arm-none-eabi", "-isystem", "/usr/include/newlib"]
    return [*(clang if family == "clang" else ["arm-none-eabi-gcc"]), "-mthumb", "-mfloat-abi=hard"]


def call(*command, status=0, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def snugc(*arguments, status=0, **options):
    """Returns what it printed, having checked that only a failure goes to standard error."""
    result = call(SNUGC, *arguments, status=status, **options)
    if status <= 1:
        assert result.stderr == ""
        return result.stdout
    assert result.stdout == ""
    assert result.stderr.startswith("snugc: error: ")
    return result.stderr


def run_example(name, folder):
    """Runs the commands of its README in a copy of the examples, and returns what they print."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").mkdir()
    (folder / "build/release").symlink_to(SNUGC.parent)
    text = (ROOT / "examples" / name / "README.md").read_text()
    result = call("sh", "-ec", re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1], cwd=folder)
    return result.stdout + result.stderr


def contents(directory):
    """Everything below a directory, hidden files and empty directories too."""
    return {
        str(path.relative_to(directory)): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


def saved(path, values):
    np.save(path, values)
    return path


def tflm_output(model, values):
    interpreter = runtime.Interpreter.from_bytes(model.read_bytes(), arena_size=1 << 20)
    interpreter.set_input(values, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


def written(path, model, outputs):
    path.write_bytes(model.to_bytes(outputs))
    return path


def copying_model(path, shape, dtype="int8", count=1):
    """Each of its inputs comes out again, flattened."""
    m = Model(1)
    size = int(np.prod(shape))
    inputs = [m.input(shape, dtype) for _ in range(count)]
    return written(path, m, [m.apply("RESHAPE", [x, m.integers([size])], m.like(x, [size])) for x in inputs])
