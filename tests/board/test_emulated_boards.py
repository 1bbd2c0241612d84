"""The self-test and --port, against QEMU's UART."""

import json
import re

import numpy as np
import pytest
from boards import NANOSECONDS_PER_INSTRUCTION, Firmware, Noise, relay
from command_line import DIGITS, SEVEN, snugc, tflm_output

CLOCKS_HZ = {"cortex-m4": 25e6, "cortex-m55": 32e6}


def number(pattern, text):
    return int(re.search(pattern, text, re.MULTILINE)[1].replace(",", ""))


def check_passes(firmware):
    report = json.loads((firmware.folder / "report.json").read_text())
    printed = firmware.self_test()
    assert printed.endswith("\nPASS\n")
    assert "counted by SysTick" in printed, "QEMU has no DWT"
    cycles, stack_bytes = number(r"whole run +([\d,]+)", printed), number(r"Stack: ([\d,]+)", printed)
    rows = re.findall(r"^ *(\d+)  (\w+) +([\d,]+) +([\d,]+)$", printed, re.MULTILINE)
    assert 0.95 * cycles < sum(int(row[2].replace(",", "")) for row in rows) <= cycles
    assert all(report["operators"][int(index)]["type"] == kind for index, kind, *_ in rows)
    assert number(r"whole run +\S+ +([\d,]+)", printed) == report["estimated_cycles"]

    # The harness counts the same run in another way.
    counted = snugc("run", *firmware.plan, "-i", SEVEN, "-o", firmware.folder / "counted")
    ticks_per_instruction = NANOSECONDS_PER_INSTRUCTION * CLOCKS_HZ[firmware.cpu] / 1e9
    assert cycles / ticks_per_instruction == pytest.approx(
        number(r"([\d,]+) instructions", counted), rel=0.02
    )
    assert stack_bytes == pytest.approx(number(r"([\d,]+) bytes of stack", counted), abs=32)

    corrected = firmware.folder / "corrected.yaml"
    with firmware.port() as device:
        flags = ["-i", SEVEN, "-o", firmware.folder / "out", "--profile", "--write-target", corrected]
        printed = firmware.ask("run", device, *flags)
        expected = tflm_output(DIGITS, np.load(SEVEN))
        np.testing.assert_array_equal(np.load(firmware.folder / "out/output0.npy"), expected)
        assert number(r"([\d,]+) cycles on the board", printed) == pytest.approx(cycles, rel=0.01)
        assert number(r"total +[\d,]+ +([\d,]+)", printed) == pytest.approx(cycles, rel=0.05)
        plan = [flag for flag in firmware.plan if flag != "--target" and flag != firmware.cpu]
        estimate = json.loads(snugc("analyze", *plan, "--target", corrected, "--json"))["estimated_cycles"]
        assert estimate == pytest.approx(cycles, rel=0.02)

        noises = Noise(1), Noise(2)
        with relay(device, *noises) as noisy:
            assert firmware.ask("validate", noisy).endswith(" passes.\n")
        assert all(noise.done["dropped"] and noise.done["garbled"] for noise in noises)


def check_fails_on_a_wrong_weight(firmware):
    report = json.loads((firmware.folder / "report.json").read_text())
    operator = 2
    (constant,) = [x for x in report["constants"] if x["name"] == report["operators"][operator]["name"]]
    offset = constant["offset"] + constant["bytes"] // 2
    printed = firmware.self_test(firmware.with_wrong_weight("self_test", offset), status=1)
    assert f"the first operator that differs is {operator} " in printed
    assert printed.endswith("\nFAIL\n")
    image = firmware.with_wrong_weight("agent", offset)
    with firmware.port(image) as device:
        printed = firmware.ask("validate", device, "-i", SEVEN, status=1)
        assert f"first at operator {operator}," in printed
        assert "The weights on the board are not those" in printed
        assert "weights" in firmware.ask("run", device, "-i", SEVEN, "-o", firmware.folder / "out", status=2)


@pytest.mark.parametrize(("cpu", "plan"), [("cortex-m4", ["--stream-input"]), ("cortex-m55", [])])
def test_a_board_passes_and_then_fails_on_a_wrong_weight(cpu, plan, tmp_path):
    firmware = Firmware(tmp_path, DIGITS, *plan, cpu=cpu, compile_flags=["--self-test", "-i", SEVEN])
    check_passes(firmware)
    check_fails_on_a_wrong_weight(firmware)
