"""How snugc.exe finds and starts other programs. scripts/check-windows runs these."""

import os
from pathlib import Path

import pytest
from command_line import DIGITS, SEVEN, contents, snugc

pytestmark = pytest.mark.skipif("SNUGC_WINDOWS_TOOLS" not in os.environ, reason="needs scripts/check-windows")


def run(folder, *flags, status=0, **variables):
    return snugc("run", DIGITS, "-i", SEVEN, "-o", folder, *flags, status=status, env=os.environ | variables)


def test_cc_may_be_a_path_with_spaces(tmp_path):
    compiler = Path(os.environ["SNUGC_WINDOWS_TOOLS"]) / "gcc"
    assert "largest at [0, 7]" in run(tmp_path, CC=f"Z:{compiler}".replace("/", "\\"))


def test_what_is_missing_is_named(tmp_path):
    assert "'no-such-cc'; put its folder on the PATH" in run(tmp_path, status=2, CC="no-such-cc")
    assert "qemu-riscv32, which only Linux has" in run(tmp_path, "--target=rv32imc", status=2)
    assert "cannot be started" in snugc(
        "sweep", DIGITS, status=2, env=os.environ | {"SNUGC_PYTHON": "absent"}
    )
    assert contents(tmp_path) == {}


def test_quotes_and_backslashes_reach_the_compiler(tmp_path):
    message = run(tmp_path, status=70, CC='gcc -fa\\"b"\\')
    assert '-fa\\"b"\\' in message
    assert "\\x0d" not in message


def test_a_drive_that_does_not_exist_is_refused():
    assert "Q:" in snugc("compile", DIGITS, "-o", "Q:\\a\\b", status=2)


def test_a_folder_may_end_in_a_backslash(tmp_path):
    snugc("compile", DIGITS, "-o", "a\\b c\\", cwd=tmp_path)
    assert (tmp_path / "a/b c/net.c").exists()
