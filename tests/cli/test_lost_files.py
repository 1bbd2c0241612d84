"""Only bytes that snugc wrote for a name are ever replaced or removed."""

import json
import os
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from command_line import DIGITS, SNUGC, call, contents, copying_model, snugc
from onnx_model import Model, saved

BUFFERS = "id,lower,upper,size\na,0,3,4\n"


@pytest.mark.parametrize("is_generated", [True, False])
def test_the_model_is_never_removed(is_generated, tmp_path):
    snugc("compile", DIGITS, "--format=tflite", "--name=model", "-o", tmp_path)
    model = tmp_path / "model.tflite"
    if not is_generated:
        shutil.copy(DIGITS, model)
    before = model.read_bytes()
    snugc("compile", model, "--name=model", "-o", tmp_path)
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ([], "net.c"),
        ([], "CMakeLists.txt"),
        (["--format=tflite"], "net.tflite"),
        (["--format=mlf", "--name=net"], "net.tar"),
    ],
)
def test_an_edited_file_is_neither_replaced_nor_removed(flags, name, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, *flags)
    with (tmp_path / name).open("ab") as file:
        file.write(b"mine")
    before = contents(tmp_path)
    assert f"{name} has changed" in snugc("compile", DIGITS, "-o", tmp_path, *flags, status=2)
    assert contents(tmp_path) == before
    snugc("compile", DIGITS, "-o", tmp_path, *([] if flags else ["--format=tflite"]))
    assert (tmp_path / name).read_bytes() == before[name]


def test_line_ends_that_git_changed_are_no_edit(tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--executor=graph")
    before = contents(tmp_path)
    for path in tmp_path.iterdir():
        if path.suffix != ".params":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    snugc("compile", DIGITS, "-o", tmp_path, "--executor=graph")
    assert contents(tmp_path) == before


def test_models_share_a_folder(tmp_path):
    out = tmp_path / "out"
    snugc("compile", DIGITS, "-o", out, "--name=wake", "--weights=bin")
    wake = contents(out)
    for name in ("vision", "third", "vision"):
        snugc("compile", DIGITS, "-o", out, "--name", name)
    assert (out / "report_wake.json").read_bytes() == wake.pop("report.json")
    del wake["CMakeLists.txt"]
    assert wake.items() <= contents(out).items()

    snugc("compile", DIGITS, "-o", out, "--name=wake")
    assert {path.name for path in out.glob("wake.*")} == {"wake.c", "wake.h"}
    assert {json.loads(path.read_text())["name"] for path in out.glob("report*")} == {
        "wake",
        "vision",
        "third",
    }
    assert len(list(out.glob("report*"))) == 3
    call("cmake", "-G", "Ninja", "-S", out, "-B", tmp_path / "build")
    call("cmake", "--build", tmp_path / "build")
    assert len(list(tmp_path.glob("build/lib*.a"))) == 3


def test_another_models_file_is_not_replaced(tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--name=a")
    before = contents(tmp_path)
    assert "belongs to the model 'a'" in snugc(
        "compile", DIGITS, "-o", tmp_path, "--name=a_kernels", status=2
    )
    assert contents(tmp_path) == before


@pytest.fixture
def released(tmp_path):
    """What release 0.1 wrote for one small model, in a folder for each form of output."""
    shutil.unpack_archive(Path(__file__).with_name("release-0.1.tar.xz"), tmp_path)
    return tmp_path


@pytest.mark.parametrize("form", ["c", "bin", "tflite", "mlf", "graph", "arduino"])
def test_a_folder_of_release_0_1_is_recognised(form, released):
    for folder in (form, "fresh"):
        snugc("compile", DIGITS, "-o", released / folder)
    assert contents(released / form) == contents(released / "fresh")


def test_a_model_copied_into_such_a_folder_is_kept(released):
    shutil.copy(DIGITS, released / "tflite/net.tflite")
    snugc("compile", DIGITS, "-o", released / "tflite", "--format=tflite", status=2)
    snugc("compile", DIGITS, "-o", released / "tflite")
    assert (released / "tflite/net.tflite").read_bytes() == DIGITS.read_bytes()


def test_pictures_of_release_0_1_are_replaced(released):
    for name in ("plan.svg", "plan.dot"):
        snugc("analyze", DIGITS, "--html", released / "page.html", "--graph", released / name)


def test_two_compiles_do_not_mix(tmp_path):
    model = copying_model(tmp_path / "model.tflite", (2, 3))
    plans = [["--target=cortex-m4"], ["--weights=bin"]]
    wanted = []
    for index, plan in enumerate(plans):
        snugc("compile", model, "-o", tmp_path / str(index), *plan)
        wanted.append(contents(tmp_path / str(index)))
    for attempt in range(60):
        out = tmp_path / f"both{attempt}"
        both = [
            subprocess.Popen([SNUGC, "compile", model, "-o", out, *plan], stdout=subprocess.DEVNULL)
            for plan in plans
        ]
        assert [process.wait() for process in both] == [0, 0]
        assert contents(out) in wanted


def test_the_drafts_of_a_killed_compile_go(tmp_path):
    (tmp_path / ".snugc-drafts").mkdir()
    (tmp_path / ".snugc-drafts/0").write_text("half")
    snugc("compile", DIGITS, "-o", tmp_path)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("shortens", [False, True])
@pytest.mark.parametrize("is_external", [False, True])
def test_a_model_saved_meanwhile_gives_one_version_or_none(is_external, shortens, tmp_path):
    m = Model()
    x = m.input(1, 40)
    for _ in range(800):
        x = m.Tanh(m.MatMul(x, m.values(40, 40)))
    onnx.save(m.proto(x), tmp_path / "model.onnx", save_as_external_data=is_external, location="data")
    snugc("compile", tmp_path / "model.onnx", "-o", tmp_path / "first", "--weights=bin")

    # The dump is longer than a pipe, so snugc waits after import until it is read.
    command = [
        SNUGC,
        "compile",
        tmp_path / "model.onnx",
        "-o",
        tmp_path / "out",
        "--weights=bin",
        "--dump=import",
    ]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, pipesize=4096
    )
    process.stdout.read(1)
    changed = tmp_path / ("data" if is_external else "model.onnx")
    changed.write_bytes(b"" if shortens else bytes(changed.stat().st_size))
    error = process.communicate()[1]
    if is_external:
        assert (process.returncode, "the model changed" in error) == (2, True), error
        assert not (tmp_path / "out").exists()
    else:
        assert contents(tmp_path / "out") == contents(tmp_path / "first")


@pytest.mark.parametrize("name", ["board.yaml", "other.tflite", "page.html", "plan.dot", "solved.csv"])
def test_a_single_file_replaces_nothing_of_the_users(name, tmp_path):
    (tmp_path / "buffers.csv").write_text(BUFFERS)
    (tmp_path / name).write_text("memories: [{name: sram, size: 64K}]")
    before = contents(tmp_path)
    assert "would be lost" in snugc(
        "analyze", DIGITS, "--graph" if name == "plan.dot" else "--html", name, cwd=tmp_path, status=2
    )
    assert "would be lost" in snugc("alloc", "buffers.csv", "-o", name, cwd=tmp_path, status=2)
    assert "the input itself" in snugc("alloc", "buffers.csv", "-o", "./buffers.csv", cwd=tmp_path, status=2)
    assert contents(tmp_path) == before


def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "buffers.csv").write_text(BUFFERS)
    (tmp_path / "link.csv").symlink_to("real.csv")
    for _ in range(2):
        snugc("alloc", "buffers.csv", "-o", "link.csv", cwd=tmp_path)
    assert (tmp_path / "link.csv").is_symlink()

    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        snugc("alloc", "buffers.csv", "-o", "pipe", cwd=tmp_path)
        assert pipe.read() == (tmp_path / "real.csv").read_text() == "id,lower,upper,size,offset\na,0,3,4,0\n"
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_a_file_too_large_leaves_no_draft(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "File too large" in snugc(
        "analyze", DIGITS, "--html", tmp_path / "page.html", status=2, preexec_fn=limit_files
    )
    assert contents(tmp_path) == {}


def test_a_full_standard_output_is_the_callers_fault():
    with Path("/dev/full").open("w") as full:
        assert (
            subprocess.run([SNUGC, "ops"], stdout=full, stderr=subprocess.DEVNULL, check=False).returncode
            == 2
        )


def test_run_keeps_an_earlier_output_that_it_reads(tmp_path):
    m = Model()
    x = m.input(3)
    np.save(tmp_path / "x.npy", m.feeds[x])
    snugc(
        "run",
        saved(m.proto(m.Relu(x), m.Neg(x)), tmp_path),
        "-i",
        tmp_path / "x.npy",
        "-o",
        tmp_path,
        "--executor=interpreter",
    )
    snugc(
        "run",
        saved(m.proto(m.Relu(x)), tmp_path),
        "-i",
        tmp_path / "output1.npy",
        "-o",
        tmp_path,
        "--executor=interpreter",
    )
    assert (tmp_path / "output1.npy").exists()
