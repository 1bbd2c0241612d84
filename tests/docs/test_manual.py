"""The manual is true: its commands run and print what it shows, and its flags, files and links exist."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from command_line import DIGITS, ROOT, SEVEN, SNUGC, call, snugc, tflm_output
from onnx_model import Model

PAGES = [
    ROOT / "README.md",
    ROOT / "bench/README.md",
    ROOT / "examples/digits/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
# These install, build, test or measure snugc itself.
SET_UP = re.compile(r"(\w+=\S+ )*(make|pip|python3?|scripts/|build/venv/|build/bench/)")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line and not SET_UP.match(line)]


def name_of(page):
    return str(page.relative_to(ROOT))


def stateful_model():
    m = Model()
    sound = m.input(1, 4)
    states = [m.input(1, 4) for _ in range(3)]
    model = m.proto(m.Sum(sound, *states), *[m.Add(state, sound) for state in states])
    model.graph.input[1].name = model.graph.node[0].input[1] = model.graph.node[1].input[0] = "state"
    model.graph.output[1].name = model.graph.node[1].output[0] = "stateN"
    return model


def image_model():
    m = Model()
    model = m.proto(
        m.GlobalAveragePool(m.Conv(m.input(1, 3, 224, 224), m.values(4, 3, 3, 3), strides=[8, 8]))
    )
    model.graph.input[0].name = model.graph.node[0].input[0] = "image"
    return model


@pytest.fixture
def folder(tmp_path):
    """A checkout after `make`, with the files that the manual supposes its reader to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "harness").symlink_to(ROOT / "harness")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/release").symlink_to(SNUGC.parent)
    copies = {"model.tflite": DIGITS, "a.tflite": DIGITS, "input.npy": SEVEN}
    copies["npu.yaml"] = ROOT / "examples/accelerator/small_npu.yaml"
    copies["vela.ini"] = ROOT / "tests/fuzz/seeds/ini/systems.ini"
    for name, source in copies.items():
        shutil.copy(source, tmp_path / name)
    for name, model in {
        "model": image_model,
        "b": image_model,
        "vad": stateful_model,
        "denoiser": stateful_model,
    }.items():
        (tmp_path / f"{name}.onnx").write_bytes(model().SerializeToString())
    (tmp_path / "model_data.cc").write_text(
        f"unsigned char data[] = {{{str([*DIGITS.read_bytes()])[1:-1]}}};"
    )
    np.save(tmp_path / "samples.npy", np.random.default_rng(1).random((4, 3, 224, 224), np.float32))
    (tmp_path / "mapping.yaml").write_text("- name: default")
    np.save(tmp_path / "output.npy", tflm_output(DIGITS, np.load(SEVEN)))
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name_of)
def test_commands_run_and_print_what_is_shown(page, folder):
    environment = os.environ | {
        "HOME": str(folder),
        "PATH": f"{SNUGC.parent}:{os.environ['PATH']}",
        "SNUGC_PYTHON": sys.executable,
        "PYTHONPATH": str(SNUGC.parent / "python"),
    }
    # An emulator ends with the script, and is waited for however loaded the machine is.
    script = ["trap '[ $? = 0 ] || [ ! -f qemu.pid ] || kill $(cat qemu.pid)' EXIT", *commands(page)]
    script = "\n".join(script).replace(" --port ", " --timeout 900 --port ")
    result = call("sh", "-ec", script, cwd=folder, env=environment, stdin=subprocess.DEVNULL)
    for line in "".join(blocks(page, "text")).splitlines():
        assert line in result.stdout + result.stderr


def test_the_python_page_runs(folder):
    (folder / "page.py").write_text("".join(blocks(ROOT / "docs/python.md", "python")))
    call(sys.executable, "page.py", cwd=folder, env=os.environ | {"PYTHONPATH": str(SNUGC.parent / "python")})
    assert (folder / "build/table.csv").exists()


def test_the_manual_and_the_program_have_the_same_flags():
    names = "compile", "analyze", "run", "validate", "quantize", "explore", "sweep", "ops", "alloc"
    flag = r"(?<![\w-])--[a-z][a-z-]*"
    offered = set(re.findall(flag, "".join(snugc(name, "--help") for name in names)))
    shown = set(re.findall(flag, "".join(page.read_text() for page in PAGES)))
    of_other_programs = {
        "--install",
        "--component",
        "--prefix",
        "--config",
        "--output-dir",
    }
    assert shown - offered <= of_other_programs | {"--verbose-performance", "--help", "--exact"}
    assert offered - shown <= {"--input", "--output"}, "-i and -o stand for these"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], file
    for path in re.findall(r"`((?:src|tests|bench|runtime|scripts|cmake|docs)/[a-z0-9_/.*]*)`", text):
        assert list(ROOT.glob(path.rstrip("/"))) or path == "src/default.relay", path  # an archive's member
