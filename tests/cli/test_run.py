"""snugc run and snugc validate."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from command_line import DIGITS, SEVEN, contents, copying_model, saved, snugc, tflm_output

INTERPRET = ["--executor", "interpreter"]


@pytest.fixture(scope="module")
def scores():
    return tflm_output(DIGITS, np.load(SEVEN))


@pytest.mark.parametrize("flags", [[], ["--stream-input", "--target", "portable"], INTERPRET])
def test_a_run_gives_what_tflm_gives(flags, scores, tmp_path):
    out = tmp_path / "a folder's $name"
    printed = snugc("run", DIGITS, "-i", SEVEN, "-o", out, *flags, env=os.environ | {"TMPDIR": str(tmp_path)})
    np.testing.assert_array_equal(np.load(out / "output0.npy"), scores, strict=True)
    assert printed.endswith(f"{' '.join(map(str, scores[0]))}; largest at [0, 7]\n")
    assert contents(tmp_path).keys() == {out.name, f"{out.name}/output0.npy"}


@pytest.mark.parametrize(
    ("target", "board"),
    [
        ("cortex-m4", "mps2-an386"),
        ("cortex-m7", "mps2-an500"),
        ("cortex-m33", "mps2-an505"),
        ("cortex-m0plus", "mps2-an385, a cortex-m3 in place of cortex-m0plus"),
        ("cortex-m23", "mps2-an505, a cortex-m33 in place of cortex-m23"),
        ("cortex-m3", "mps2-an385"),
        ("cortex-m55", "mps3-an547"),
        ("cortex-m85", "mps3-an547, a cortex-m55 in place of cortex-m85"),
    ],
)
def test_a_run_on_a_board_counts_instructions(target, board, scores, tmp_path):
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path, "--target", target]
    printed = snugc(*command)
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores, strict=True)
    cost = re.search(
        rf"([\d,]+) instructions on QEMU's {board} .*counted under emulation.* ([\d,]+) bytes of stack",
        printed,
    )
    instructions, stack_bytes = (int(number.replace(",", "")) for number in cost.groups())
    # The model has 1.5 million MACs, and no instruction does more than 16.
    # Without DSP, the best loop takes over two instructions for each.
    has_dsp = target not in ("cortex-m0plus", "cortex-m23", "cortex-m3")
    assert 1_500_000 / 16 < instructions < 1_500_000 * (4 if has_dsp else 6)
    assert 0 < stack_bytes <= 1024
    cycles = int(re.search(r"([\d,]+) cycles modelled .*not measured", printed)[1].replace(",", ""))
    assert instructions / 2 < cycles < instructions * 2


@pytest.mark.parametrize("target", ["esp32s3", "rv32imc"])
def test_a_run_in_a_process_counts_the_instructions_that_its_profile_does(target, scores, tmp_path):
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path, "--target", target]
    printed = snugc(*command)
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores, strict=True)
    assert "cycles" not in printed
    instructions = int(re.search(r"([\d,]+) instructions on QEMU's", printed)[1].replace(",", ""))
    assert 1_500_000 / 16 < instructions < 1_500_000 * 16
    assert 0.95 * instructions < profile_lines(snugc(*command, "--profile"))[-1][2] < instructions


def profile_lines(printed):
    """The kernel, the steps and the measurement of each line; the total is last."""
    lines = re.findall(r"(\S+(?: \S+)*) {2,}([\d,]+) +([\d,.]+)(?: +[\d,]+)? +[\d.]+%", printed)
    return [
        (kernel, int(steps.replace(",", "")), float(time.replace(",", ""))) for kernel, steps, time in lines
    ]


def test_a_profile_on_a_board_adds_up_to_the_count(scores, tmp_path):
    plan = ["--target", "cortex-m55", "--stream-input"]
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path, *plan]
    counted = snugc(*command)
    assert snugc(*command) == counted
    instructions = int(re.search(r"([\d,]+) instructions", counted)[1].replace(",", ""))
    printed = snugc(*command, "--profile")
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores, strict=True)
    *lines, (_, steps, total) = profile_lines(printed)
    report = json.loads(snugc("analyze", DIGITS, *plan, "--json"))
    assert lines[0][0] == "read_row"
    assert total == sum(time for _, _, time in lines)
    assert steps == sum(cascade["steps"] for cascade in report["cascades"])
    assert 0 <= instructions - total < 20 * steps  # what the loop does between two steps
    assert f" {report['estimated_cycles']:,} " in printed
    assert "Cycles modelled" in printed


def test_a_chip_has_milliseconds_and_hears_what_more_ram_buys(tmp_path):
    chip = ["--target", "stm32l4r5"]

    def cycles(*flags):
        printed = snugc("run", DIGITS, "-i", SEVEN, "-o", tmp_path, *flags)
        return int(re.search(r"([\d,]+) cycles", printed)[1].replace(",", "")), printed

    on_chip, printed = cycles(*chip)
    assert f"{on_chip / 120e3:.2f} ms at 120 MHz" in printed
    assert on_chip > 1.1 * cycles("--target", "cortex-m4")[0]
    size, percent = re.search(r"--ram (\w+) it takes (\d+)% less", snugc("analyze", DIGITS, *chip)).groups()
    assert 100 - 100 * cycles(*chip, "--ram", size)[0] / on_chip == pytest.approx(int(percent), abs=4)


def test_a_model_that_takes_no_time_gains_nothing_from_more_ram(tmp_path):
    model = copying_model(tmp_path / "copy.tflite", (4,))
    assert "less time" not in snugc("analyze", model, "--target", "stm32l4r5")


def test_a_profile_here_times_every_operator(scores, tmp_path):
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path, "--profile"]
    printed = snugc(*command)
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores, strict=True)
    *lines, (_, _, total) = profile_lines(printed)
    operators = json.loads(snugc("analyze", DIGITS, "--json"))["operators"]
    assert {op["kernel"] for op in operators if op["band_rows"]} <= {kernel for kernel, _, _ in lines}
    assert "microseconds" in printed
    assert total > 0
    assert "--profile measures the generated C" in snugc(*command, *INTERPRET, status=2)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32"])
def test_every_form_of_npy_means_the_same(dtype, tmp_path):
    model = copying_model(tmp_path / "copy.tflite", (1, 2, 3, 4), dtype)
    values = np.arange(24, dtype=dtype).reshape(1, 2, 3, 4)
    swapped = values.astype(values.dtype.newbyteorder(">"))
    forms = [
        (values, 1),
        (values, 2),
        (values, 3),
        (values[0], 1),
        (swapped, 1),
        (np.asfortranarray(swapped), 1),
    ]
    for array, version in forms:
        with (tmp_path / "in.npy").open("wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        snugc("run", model, "-i", tmp_path / "in.npy", "-o", tmp_path, *INTERPRET)
        np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), values.ravel(), strict=True)


def test_a_wrong_input_is_told_what_is_expected(tmp_path):
    frame = np.load(SEVEN)
    (tmp_path / "cut.npy").write_bytes(SEVEN.read_bytes()[:-1])
    frame.tofile(tmp_path / "raw.npy")
    np.savez(tmp_path / "zipped.npz", frame)
    wanted = "input 0 is int8 1x64x64x1"
    cases = [
        ([], ["has 1 input, but 0 files", wanted]),
        ([SEVEN, SEVEN], ["has 1 input, but 2 files", wanted]),
        ([saved(tmp_path / "flat.npy", frame.ravel())], ["flat.npy holds int8 4096", wanted]),
        ([saved(tmp_path / "chw.npy", frame.reshape(1, 1, 64, 64))], ["holds int8 1x1x64x64", wanted]),
        ([saved(tmp_path / "two.npy", np.concatenate([frame, frame]))], ["holds int8 2x64x64x1", wanted]),
        ([saved(tmp_path / "unsigned.npy", frame.view(np.uint8))], ["holds uint8", wanted]),
        (
            [saved(tmp_path / "real.npy", frame / 255)],
            ["holds float64", wanted, "round(x / 0.003921569) - 128"],
        ),
        ([tmp_path / "cut.npy"], ["cut.npy: it is truncated", "takes 4,096 bytes, and 4,095"]),
        ([tmp_path / "raw.npy"], ["not a .npy file"]),
        ([tmp_path / "zipped.npz"], ["not a .npy file"]),
        ([tmp_path / "absent.npy"], ["absent.npy: No such file"]),
    ]
    for paths, parts in cases:
        message = snugc("run", DIGITS, "-o", tmp_path / "out", *(["-i", *paths] if paths else []), status=2)
        for part in parts:
            assert part in message
    assert not (tmp_path / "out").exists()


def test_outputs_keep_their_order_and_stale_ones_go(tmp_path):
    out = tmp_path / "out"
    inputs = [saved(tmp_path / f"in{i}.npy", np.full(4, i, np.int8)) for i in range(3)]
    snugc("run", copying_model(tmp_path / "three.tflite", (4,), count=3), "-i", *inputs, "-o", out)
    assert [np.load(out / f"output{i}.npy").tolist() for i in range(3)] == [[i] * 4 for i in range(3)]

    saved(out / "output5.npy", np.zeros(4, np.int8))
    shutil.copy(out / "output1.npy", out / "output1.kept.npy")
    before = contents(out)
    snugc("run", DIGITS, "-i", *inputs, "-o", out, status=2)
    assert contents(out) == before
    snugc("run", DIGITS, "-i", SEVEN, "-o", out, *INTERPRET)
    assert contents(out).keys() == {"output0.npy", "output1.kept.npy", "output5.npy"}


def test_an_array_of_the_users_is_never_replaced(tmp_path):
    saved(tmp_path / "output0.npy", np.zeros((1, 10), np.int8))
    before = contents(tmp_path)
    assert "would be lost" in snugc("run", DIGITS, "-i", SEVEN, "-o", tmp_path, *INTERPRET, status=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("target", "installed", "package"),
    [
        ("host", [], "package gcc,"),
        ("cortex-m4", ["qemu-system-arm"], "packages gcc-arm-none-eabi"),
        ("cortex-m55", ["arm-none-eabi-gcc"], "package qemu-system-arm"),
        ("esp32s3", [], "package qemu-user"),
        ("esp32s3", ["qemu-xtensa"], "packages gcc-xtensa-lx106"),
        ("esp32", ["qemu-xtensa", "xtensa-lx106-elf-gcc"], "package clang-22"),
        ("esp32", ["qemu-xtensa", "xtensa-lx106-elf-gcc", "clang-22"], "package llvm-22"),
        ("rv32imc", ["qemu-riscv32"], "packages gcc-riscv64-unknown-elf"),
        ("aarch64", ["qemu-aarch64"], "packages gcc-aarch64-linux-gnu"),
        ("s390x", ["qemu-s390x"], "packages gcc-s390x-linux-gnu"),
    ],
)
def test_a_missing_tool_names_its_package(target, installed, package, tmp_path):
    for program in installed:
        (tmp_path / program).symlink_to(shutil.which(program))
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path / "out", "--target", target]
    assert package in snugc(*command, status=2, env={"PATH": str(tmp_path)})
    assert not (tmp_path / "out").exists()
    snugc(*command, *INTERPRET, env={"PATH": str(tmp_path)})


def test_cc_chooses_the_compiler(scores, tmp_path):
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path]
    assert "'no-such-cc'" in snugc(*command, status=2, env=os.environ | {"CC": "no-such-cc"})
    assert "libc6-dev" in snugc(*command, status=2, env=os.environ | {"CC": "gcc -nostdinc"})
    assert "could not build" in snugc(*command, status=70, env=os.environ | {"CC": "false"})
    assert contents(tmp_path) == {}
    snugc(*command, env=os.environ | {"CC": "clang -Werror"})
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores)


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_a_qemu_without_plugins_loses_only_the_cycles(flags, scores, tmp_path):
    qemu = tmp_path / "qemu-system-arm"
    qemu.write_text(
        '#!/bin/sh\ncase "$*" in *-plugin*) echo "-plugin: invalid option"; exit 1;; esac\n'
        f'exec {shutil.which(qemu.name)} "$@"\n'
    )
    qemu.chmod(0o755)
    command = ["run", DIGITS, "-i", SEVEN, "-o", tmp_path, "--target", "cortex-m4", *flags]
    printed = snugc(*command, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), scores, strict=True)
    assert "nstructions on QEMU's" in printed
    assert printed.count("cycles") == printed.count("No cycles are modelled") == 1


def test_a_temporary_directory_that_does_not_exist(tmp_path):
    assert "TMPDIR" in snugc(
        "validate", DIGITS, status=2, env=os.environ | {"TMPDIR": str(tmp_path / "absent")}
    )


def test_a_model_too_large_for_the_board(tmp_path):
    large = copying_model(tmp_path / "large.tflite", (1, 2048, 2048, 1))
    assert "too large for QEMU's board mps2-an386" in snugc(
        "validate", large, "--target", "cortex-m4", status=4
    )


@pytest.mark.parametrize(
    "plan", [[], ["--stream-input", "--target", "cortex-m4"], ["--target", "cortex-m55"]]
)
def test_validate_compares_every_operator(plan):
    unfused = snugc("validate", DIGITS, "--seed", 5, "--disable", "fusion", *plan)
    assert "agrees with the interpreter on 21 tensors" in unfused


def test_validate_against_expected_outputs(scores, tmp_path):
    command = ["validate", DIGITS, "-i", SEVEN, "--expect", saved(tmp_path / "scores.npy", scores)]
    assert "gives the expected outputs" in snugc(*command)

    wrong = scores.copy()
    wrong[0, [3, 8]] += 1
    saved(tmp_path / "scores.npy", wrong)
    printed = snugc(*command, status=1)
    assert "written by operator 20, softmax" in printed
    assert "2 of 10 elements differ" in printed
    assert f"at [0, 3]: the C gives {scores[0, 3]}, the file has {wrong[0, 3]}" in printed
    assert "agrees with the interpreter" in printed

    saved(tmp_path / "scores.npy", scores[:, :5])
    assert "output 0 is int8 1x10" in snugc(*command, status=2)


def test_shape_fixes_a_free_batch(scores, tmp_path):
    frames = saved(tmp_path / "frames.npy", np.concatenate([np.load(SEVEN)] * 2))
    snugc(
        "run",
        DIGITS,
        "--shape",
        "serving_default_frame:0=2x64x64x1",
        "-i",
        frames,
        "-o",
        tmp_path,
        *INTERPRET,
    )
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), np.concatenate([scores] * 2))


def test_the_summary_names_what_takes_long_on_a_general_kernel():
    def summary(*flags):
        return snugc("analyze", DIGITS, "--target", "cortex-m0plus", *flags)

    assert re.search(r"The time goes in \w*conv2d \d+%", summary())
    assert "general kernel" not in summary()
    assert re.search(
        r"\d+% of the time goes in conv2d on a general kernel .*--updatable", summary("--updatable")
    )
