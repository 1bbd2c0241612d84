"""Wrong calls and bad models: the exit status, the message, and that nothing is left behind."""

import json
import re
import resource
import signal

import pytest
from command_line import DIGITS, SEVEN, contents, snugc, written
from tflite_model import Model


@pytest.fixture(params=["compile", "analyze", "run", "validate"])
def failing(request, tmp_path):
    """Calls each command that takes a model, and returns its message."""
    out = tmp_path / "new" / "out"
    flags = {"compile": ["-o", out], "run": ["-i", SEVEN, "-o", out]}.get(request.param, [])

    def fail(model, *plan, status):
        before = contents(tmp_path)
        message = snugc(request.param, model, *plan, *flags, status=status)
        assert contents(tmp_path) == before
        return message

    return fail


def test_help_and_version():
    for command in "compile", "analyze", "run", "validate":
        assert command in snugc("--help")
        assert "--target" in snugc(command, "--help")
    assert re.fullmatch(r"snugc \d+\.\d+\.\d+\n", snugc("--version"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is required"),
        (["transpile"], "transpile"),
        (["analyze"], "MODEL"),
        (["compile", DIGITS], "--output"),
        (["compile", DIGITS, "-o", ""], "empty"),
        (["run", DIGITS, "-i", SEVEN, "-o", ""], "empty"),
        (["analyze", DIGITS, "--colour"], "--colour"),
        (["analyze", DIGITS, "--target", "z80"], "cortex-m55"),
        (["analyze", DIGITS, "--optimize", "comfort"], "speed"),
        (["analyze", DIGITS, "--ram", "plenty"], "plenty"),
        (["analyze", DIGITS, "--ram=-1"], "-1"),
        (["analyze", DIGITS, "--dump", "parse"], "simplify"),
        (["compile", DIGITS, "-o", "out", "--name", "my-net"], "my-net"),
        (["compile", DIGITS, "-o", "out", "--name", "features"], "features.h"),
        (["compile", DIGITS, "-o", "out", "--name", "all"], "CMake"),
        (["run", DIGITS, "-i", SEVEN, "-o", "out", "--executor", "jit"], "interpreter"),
        (["validate", DIGITS, "--expect", SEVEN], "-i"),
        (["validate", DIGITS, "-i", SEVEN, "--seed", "2"], "--seed"),
    ],
)
def test_a_wrong_call(arguments, cause, tmp_path):
    assert cause in snugc(*arguments, status=2, cwd=tmp_path)
    assert contents(tmp_path) == {}


def test_a_model_that_cannot_be_read(failing, tmp_path):
    assert "absent.tflite: No such file" in failing(tmp_path / "absent.tflite", status=2)
    assert "is a directory" in failing(tmp_path, status=2)


def test_a_file_that_is_no_model(failing, tmp_path):
    path = tmp_path / "notes.tflite"
    for content in b"", b"Some notes on a model, and not the model.\n", SEVEN.read_bytes():
        path.write_bytes(content)
        assert "notes.tflite" in failing(path, status=2)


def test_a_truncated_model(failing, tmp_path):
    whole = DIGITS.read_bytes()
    path = tmp_path / "cut.tflite"
    for length in 8, 100, len(whole) // 2, len(whole) - 16:
        path.write_bytes(whole[:length])
        message = failing(path, status=2)
        assert "cut.tflite" in message
        assert "truncated" in message


def test_every_unsupported_operator_is_listed(failing, tmp_path):
    m = Model(1)
    x = m.input((1, 8))
    for name in "RANDOM_UNIFORM", "RELU", "MATRIX_DIAG":
        x = m.apply(name, [x], m.like(x, x.shape))
    message = failing(written(tmp_path / "odd.tflite", m, x), status=3)
    assert "RANDOM_UNIFORM" in message
    assert "MATRIX_DIAG" in message
    assert "RELU" not in message


def test_a_handle_that_is_read_as_data(failing, tmp_path):
    m = Model(1)
    x = m.input((1, 8), "float32")
    handle = m.apply("VAR_HANDLE", [], m.like(x, x.shape), "VarHandle", sharedName="v")
    model = written(tmp_path / "odd.tflite", m, m.apply("ADD", [x, handle], m.like(x, x.shape), "Add"))
    assert "'t1' is read, but nothing gives it a value" in failing(model, status=2)


def test_a_budget_that_cannot_be_met(failing):
    message = failing(DIGITS, "--ram", "1K", status=4)
    assert "1,024" in message
    assert "conv2d" in message
    advice = [line for line in message.splitlines() if " takes " in line]
    assert 0 < len(advice) == len(set(advice))


@pytest.mark.parametrize("plan", [[], ["--target", "cortex-m4", "--stream-input"], ["--no-cascade"]])
def test_the_size_in_the_message_is_the_least_that_compiles(plan, tmp_path):
    least = int(re.search(r"--ram (\d+)", snugc("analyze", DIGITS, *plan, "--ram", "1K", status=4))[1])
    snugc("compile", DIGITS, *plan, "--ram", least, "-o", tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["memories"][0]["bytes"] == least
    assert f"--ram {least}" in snugc("analyze", DIGITS, *plan, "--ram", least - 1, status=4)


def test_a_failure_leaves_earlier_output_as_it_was(tmp_path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    snugc("compile", DIGITS, "-o", tmp_path)
    before = contents(tmp_path)
    other = ["compile", DIGITS, "-o", tmp_path, "--target", "cortex-m4"]
    snugc(*other, "--ram", "1K", status=4)
    assert "File too large" in snugc(*other, status=2, preexec_fn=fill_the_disk)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", [["compile"], ["run", "-i", SEVEN, "--executor", "interpreter"]])
def test_a_file_where_the_folder_should_be(command, tmp_path):
    (tmp_path / "out").write_text("mine")
    for out in tmp_path / "out", tmp_path / "out" / "below":
        assert "is not a directory" in snugc(*command, DIGITS, "-o", out, status=2)
    assert contents(tmp_path) == {"out": b"mine"}
