"""The figures of a report, against what a toolchain and a run make of the code."""

import json
import re
import sys

import numpy as np
import pytest
from command_line import DIGITS, ROOT, call, compiler, snugc
from onnx_model import Model, declare, report_of, saved

CPUS = {"cortex-m4": ["-mfpu=fpv4-sp-d16"], "cortex-m55": []}


def test_the_runtime_has_been_measured_as_it_is():
    call(sys.executable, ROOT / "scripts/measure_runtime.py", "--check")


def digits(_):
    return DIGITS


def functions(folder):
    m = Model()
    x = m.input(4, 30)
    results = [
        m.Softmax(m.Erf(x)),
        m.Pow(m.Abs(x), m.Sin(x)),
        m.ReduceMean(m.Sigmoid(x)),
        m.CumSum(x, np.array(1)),
    ]
    return saved(
        m.proto(*results, m.Cast(m.Div(m.Cast(m.Mul(x, np.float32(99)), to=7), np.array(7)), to=1)), folder
    )


def unrolled(folder):
    m = Model()
    x, weights = m.input(1, 16), m.constant(m.values(16, 16))
    for _ in range(150):
        x = m.Add(m.Tanh(m.MatMul(x, weights)), x)
    return saved(m.proto(x), folder)


def block(m, x):
    x = m.Relu(m.conv(x, 4, 48, 1))
    return m.conv(m.Relu(m.Conv(x, m.values(48, 1, 3, 3), pads=[1] * 4, group=48)), 48, 4, 1)


def float_block(folder):
    m = Model()
    return saved(m.proto(block(m, m.input(1, 4, 16, 16))), folder)


def branch(folder):
    m, first, second = Model(), Model(prefix="a"), Model(prefix="b")
    x = m.input(1, 4, 16, 16)
    graphs = {"then_branch": first.graph(block(first, x)), "else_branch": second.graph(second.Relu(x))}
    return saved(m.proto(m.If(m.input(1, dtype="bool"), **graphs)), folder)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (digits, ["--stream-input"]),
        (functions, []),
        (unrolled, []),
        (branch, []),
        (float_block, ["--updatable"]),
    ],
)
def test_flash_and_stack_are_close_upper_estimates(make, flags, cpu, tmp_path):
    plan, out = [make(tmp_path), "--target", cpu, *flags], tmp_path / "out"
    snugc("compile", *plan, "-o", out)
    report = json.loads((out / "report.json").read_text())
    for name in ("flash", "code", "stack"):
        assert f"#define NET_{name.upper()}_BYTES {report[f'{name}_bytes']} " in (out / "net.h").read_text()

    gcc = [
        *compiler("gcc", True),
        f"-mcpu={cpu}",
        *CPUS[cpu],
        "-O2",
        "-ffunction-sections",
        "-fdata-sections",
    ]
    roots = [f"-Wl,-u,net_{name}" for name in ("init", "input", "output", "weights_file", "check_weights")]
    links = ["-DNET_LINK_WEIGHTS", "-nostartfiles", "-Wl,--gc-sections,-e,net_run", *roots]
    call(*gcc, *links, *out.glob("*.[cS]"), "-lm", "-o", "image", cwd=out)
    linked = sum(map(int, call("arm-none-eabi-size", out / "image").stdout.splitlines()[1].split()[:2]))
    assert linked <= report["flash_bytes"] <= linked + max(linked / 10, 4096)

    inputs = [tmp_path / f"{index}.npy" for index in range(len(report["inputs"]))]
    for path, port in zip(inputs, report["inputs"], strict=True):
        np.save(path, np.ones(port["shape"], port["dtype"]))
    printed = snugc("run", *plan, "-i", *inputs, "-o", tmp_path)
    used = int(re.search(r"([\d,]+) bytes of stack", printed)[1].replace(",", ""))
    assert used <= min(report["stack_bytes"], 1024)
    # A sine of a huge angle takes a long way round.
    assert report["stack_bytes"] <= 2 * used or make is functions


def test_a_targets_flash_holds_tables_and_code_too(tmp_path):
    report = json.loads(snugc("analyze", DIGITS, "--target=cortex-m4", "--json"))
    constants = report["memories"][-1]["bytes"]
    for size, status in ((report["flash_bytes"], 0), (report["flash_bytes"] - 1, 0), (constants, 4)):
        memories = f"[{{name: sram, size: 64K}}, {{name: flash, size: {size}, read_only: true}}]"
        (tmp_path / "chip.yaml").write_text(f"{{cpu: cortex-m4, memories: {memories}}}")
        printed = snugc("analyze", DIGITS, "--target", tmp_path / "chip.yaml", "--json", status=status)
        assert (
            "the smallest plan found needs" in printed
            if status
            else json.loads(printed)["flash_bytes"] <= size
        )


def test_a_memory_may_be_called_stack(tmp_path):
    (tmp_path / "chip.yaml").write_text("memories: [{name: stack, size: 64K}]")
    snugc("compile", DIGITS, "--target", tmp_path / "chip.yaml", "-o", tmp_path)
    assert (tmp_path / "net.h").read_text().count("#define NET_STACK_BYTES") == 1


def looping(turns):
    m, body = Model(), Model(prefix="b")
    body.inputs = [declare("turn", [], "int64"), declare("goes on", [], "bool"), declare("x", [1, 32])]
    graph = body.graph(declare(body.Identity("goes on"), [], "bool"), body.MatMul("x", body.values(32, 32)))
    count = m.input(dtype="int64") if turns is None else np.array(turns)
    return m.proto(m.Loop(count, np.array(True), m.input(1, 32), body=graph))


def test_a_loop_counts_its_turns_or_says_that_it_cannot(tmp_path):
    one, forty, unknown = (report_of(looping(turns), tmp_path) for turns in (1, 40, None))
    assert [(r["macs"], r["executed_macs"]) for r in (one, forty, unknown)] == [
        (1024, 1024),
        (40960, 40960),
        (1024, 1024),
    ]
    assert 25 < forty["estimated_cycles"] / one["estimated_cycles"] <= 40
    assert (forty["notes"], "count one turn" in unknown["notes"][0]) == ([], True)


@pytest.mark.parametrize("target", ["cortex-m4", ROOT / "targets/nrf52840.yaml"])
@pytest.mark.parametrize("flags", [[], ["--optimize=speed"]])
def test_the_frontier_holds_the_default_and_the_least_plan(target, flags):
    plan = [DIGITS, "--target", target, "--stream-input"]
    sizes = [
        point["bytes"]
        for point in json.loads(snugc("analyze", *plan, *flags, "--frontier", "--json"))["frontier"]
    ]
    assert json.loads(snugc("analyze", *plan, "--json"))["memories"][0]["bytes"] in sizes
    assert sizes[0] <= int(re.search(r"--ram (\d+)", snugc("analyze", *plan, "--ram=1", status=4))[1])


def test_idle_ram_that_would_save_time_is_pointed_out(tmp_path):
    uncached = re.sub(r" *cache: .*", "", (ROOT / "targets/rp2350-psram.yaml").read_text())
    (tmp_path / "chip.yaml").write_text(uncached)
    plan = [DIGITS, "--target", tmp_path / "chip.yaml"]
    assert "of sram are idle" in snugc("analyze", *plan)
    assert "idle" not in snugc("analyze", *plan, "--optimize=speed")
