"""Sweeps, on local processes and on a Dask cluster that the test starts on loopback."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import onnx
import pytest
import snugc
from command_line import DIGITS, ROOT, SNUGC, call
from onnx_model import Model, saved
from snugc._points import Point, measure
from snugc._sweep import points_of
from snugc._workers import CRASHED, locally

NPU = ROOT / "examples/accelerator/small_npu.yaml"
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": str(Path(snugc.__file__).parents[1]),
    "SNUGC_PYTHON": sys.executable,
}


@pytest.fixture
def small(tmp_path):
    m = Model()
    return saved(m.proto(m.conv(m.conv(m.input(1, 1, 6, 6), 1, 8), 8, 1)), tmp_path)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def test_failed_points_are_rows_and_the_front_is_undominated(small):
    table = snugc.sweep(
        [small, "none.onnx"], targets=["cortex-m4", "cortex-m55"], budgets=[1, 900, 1200, "4K"]
    )
    assert [row["status"] for row in table.rows] == 2 * ["does not fit", "ok", "ok", "ok"] + 8 * ["failed"]
    assert table.rows[2]["ram_bytes"] == snugc.analyze(small, target="cortex-m4", ram=1200).ram_bytes
    figures = [(row["ram_bytes"], row["estimated_cycles"]) for row in table.rows if row["status"] == "ok"]
    front = [a for a in figures if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in figures)]
    assert [(row["ram_bytes"], row["estimated_cycles"]) for row in table.pareto().rows] == front != figures


def test_accelerators_trade_energy_latency_and_area(small):
    vary = {"array.sizes": ["2x2", "8x8"], "sram.size": ["4KiB", "1MiB"]}
    table = snugc.sweep(small, accelerators=[NPU], vary=vary, options={"locality": "layers"})
    # The large array is faster and the small one smaller; the model has no use for the large memory.
    assert [row["pareto"] for row in table.rows] == [True, False, True, False]


def test_the_command_sweeps_hardware(tmp_path):
    flags = [
        "--accelerator",
        NPU,
        "--vary",
        "array.sizes=4x4,8x8",
        "--with",
        "locality=layers",
        "-o",
        "table.csv",
    ]
    assert "2 of 2 points" in call(SNUGC, "sweep", DIGITS, *flags, env=ENVIRONMENT, cwd=tmp_path).stdout
    first, second = csv.DictReader(lines_of(tmp_path / "table.csv"))
    expected = snugc.explore(DIGITS, NPU, locality="layers", set={"array.sizes": "4x4"}).latency_cycles
    assert float(first["latency_cycles"]) == expected > float(second["latency_cycles"])


def test_no_cell_is_a_formula(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1", "+a", "-a", "@a", "\t=a", " =a"]
    shutil.copy(small, names[0])
    rows = csv.DictReader(snugc.sweep(names, jobs=1).to_csv().splitlines())
    assert [row["model"] for row in rows] == [f"'{name}" for name in names]


def test_slips_are_refused_before_any_work(small, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    for arguments, words in [
        ({"vary": {"rom": [1]}}, "'rom' is not an option"),
        ({"budgets": [1], "accelerators": [NPU]}, "'ram' is not an option of a sweep over accelerators"),
        ({"budgets": [1], "options": {"ram": 2}}, "twice"),
        ({"output": tmp_path / "mine.csv"}, "would be lost"),
        ({"output": tmp_path / "no/table.csv"}, "cannot write"),
    ]:
        with pytest.raises(snugc.InvalidInput, match=words):
            snugc.sweep(small, **arguments)
    assert (tmp_path / "mine.csv").read_text() == "precious"


def heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit SIG_IGN


def test_an_interrupted_sweep_repeats_no_point(small, tmp_path):
    journal = tmp_path / "table.csv.journal"
    command = [
        SNUGC,
        "sweep",
        small,
        "--ram",
        *map(str, range(900, 1200)),
        "--jobs=1",
        "-o",
        tmp_path / "table.csv",
    ]
    with subprocess.Popen(
        command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as process:
        wait_until(lambda: len(lines_of(journal)) > 5)
        process.send_signal(signal.SIGINT)
        assert (process.wait(120), "resumes" in process.stderr.read()) == (130, True)
    journal.write_text(journal.read_text() + '{"cut sho')
    call(*command, env=ENVIRONMENT)
    assert (len(lines_of(tmp_path / "table.csv")), len(lines_of(journal))) == (301, 302)


HALF_SUBMITTED = """
import queue, snugc, sys
def interrupt(*arguments):
    raise KeyboardInterrupt
def progress(journal, key, result):
    queue.Queue.put = interrupt
snugc._sweep.record = progress
try:
    snugc.sweep(sys.argv[1], budgets=[900, 901], jobs=1, output=sys.argv[2])
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_an_interrupt_while_a_point_is_handed_over_ends_the_sweep(small, tmp_path):
    call(
        sys.executable,
        "-c",
        HALF_SUBMITTED,
        small,
        tmp_path / "table.csv",
        env=ENVIRONMENT,
        status=130,
        timeout=120,
    )


def test_a_spoilt_line_of_a_journal_is_measured_again(small, tmp_path):
    budgets, output = ["1K", "2K", "4K", "8K"], tmp_path / "table.csv"
    expected = snugc.sweep(small, budgets=budgets, output=output, jobs=1)
    header, *records = map(json.loads, lines_of(tmp_path / "table.csv.journal"))
    for record, change in zip(records, [{"ram_bytes": None}, {"status": "OK"}], strict=False):
        next(iter(record.values())).update(change)
    lines = [json.dumps(line, sort_keys=True) for line in (header, *records, [1])]
    (tmp_path / "table.csv.journal").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    assert snugc.sweep(small, budgets=budgets, output=output, jobs=1) == expected
    assert len(lines_of(tmp_path / "table.csv.journal")) == len(lines) + 2


def test_a_changed_model_is_measured_again(small, tmp_path):
    before = snugc.sweep(small, output=tmp_path / "table.csv")
    shutil.copy(DIGITS, small)
    after = snugc.sweep(small, output=tmp_path / "table.csv")
    assert before.rows[0]["ram_bytes"] != after.rows[0]["ram_bytes"] == snugc.analyze(DIGITS).ram_bytes


def test_changed_external_data_is_measured_again(tmp_path):
    m = Model()
    x = m.input(1, 64)
    model = m.proto(m.MatMul(m.Tanh(m.MatMul(x, m.values(64, 64))), m.values(64, 64)))
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="data")
    before = snugc.sweep(tmp_path / "model.onnx", output=tmp_path / "table.csv")
    (tmp_path / "data").write_bytes(2 * (tmp_path / "data").read_bytes()[: 64 * 64 * 4])
    after = snugc.sweep(tmp_path / "model.onnx", output=tmp_path / "table.csv")
    assert after.rows[0]["flash_bytes"] < before.rows[0]["flash_bytes"] - 16000


def test_a_worker_with_other_files_settles_nothing(small, tmp_path, monkeypatch):
    (point,) = points_of([{"model": small}])
    assert "its worker has snugc" in measure(replace(point, version="0.0.1"))["message"]
    shutil.copy(DIGITS, small)
    assert "finds another file" in measure(point)["message"]

    def without_the_model(points, _):
        small.rename(tmp_path / "away")
        yield from ((point, measure(point)) for point in points)
        (tmp_path / "away").rename(small)

    with monkeypatch.context() as patch:
        patch.setattr(snugc._sweep, "locally", without_the_model)
        assert snugc.sweep(small, output=tmp_path / "table.csv").rows[0]["status"] == "mismatched"
    assert snugc.sweep(small, output=tmp_path / "table.csv").rows[0]["status"] == "ok"


def test_a_sweep_of_release_0_1_goes_on(tmp_path):
    shutil.unpack_archive(ROOT / "tests/cli/release-0.1.tar.xz", tmp_path)
    earlier = lines_of(tmp_path / "table.csv.journal")
    assert snugc.sweep(DIGITS, output=tmp_path / "table.csv").rows[0]["status"] == "ok"
    assert lines_of(tmp_path / "table.csv.journal")[:-1] == earlier


def test_workers_end_with_a_killed_sweep(small, tmp_path):
    command = [
        SNUGC,
        "sweep",
        small,
        "--ram",
        *map(str, range(900, 9000)),
        "--jobs=1",
        "-o",
        tmp_path / "table.csv",
    ]
    with subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: len(lines_of(tmp_path / "table.csv.journal")) > 2)
        process.kill()
        process.communicate(timeout=120)  # the pipe stays open while any of them lives


def die_on_one(point):
    return os._exit(1) if point.options["number"] == 1 else {"status": "ok"}


def test_a_point_that_kills_its_process_is_a_row():
    results = locally([Point({"number": number}, {}) for number in range(4)], 2, die_on_one)
    assert {point.options["number"]: row is CRASHED for point, row in results} == {
        0: False,
        1: True,
        2: False,
        3: False,
    }


@pytest.fixture
def cluster(tmp_path):
    file, processes = tmp_path / "scheduler.json", []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", "--no-dashboard"]
        processes.append(
            subprocess.Popen([*command, "--dashboard-address=127.0.0.1:0"], env=ENVIRONMENT, cwd=tmp_path)
        )

    try:
        start("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: lines_of(file)[-1:] == ["}"])
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads=1")
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(small, cluster, tmp_path):
    address, worker = cluster
    axes = {"targets": ["portable", "cortex-m4", "cortex-m55", "host"], "budgets": range(400, 2400, 8)}
    local = snugc.sweep(small, **axes)
    journal, done_at_death = tmp_path / "table.csv.journal", []

    def kill_midway():
        wait_until(lambda: len(lines_of(journal)) > 400)
        worker.kill()
        done_at_death.append(len(lines_of(journal)))

    killer = threading.Thread(target=kill_midway)
    killer.start()
    remote = snugc.sweep(small, **axes, scheduler=address, output=tmp_path / "table.csv")
    killer.join()
    assert done_at_death[0] < len(local.rows) == 1000
    assert remote == local
