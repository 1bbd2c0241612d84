"""What compile and analyze write, and that it builds as a user would build it."""

import json
import re
import shutil

import numpy as np
import pytest
from command_line import (
    DIGITS,
    EXAMPLE,
    SEVEN,
    SNUGC,
    STRICT,
    call,
    contents,
    copying_model,
    snugc,
    tflm_output,
)

STAGES = ["import", "simplify", "lower", "schedule", "place", "buffers", "allocate", "verify", "emit"]
CPU_FLAGS = {
    "cortex-m4": "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -mthumb",
    "cortex-m55": "-mcpu=cortex-m55 -mfloat-abi=hard -mthumb",
}


def report_of(*plan):
    return json.loads(snugc("analyze", DIGITS, "--json", *plan))


def ram_of(*plan):
    return report_of(*plan)["memories"][0]["bytes"]


@pytest.mark.parametrize("target", ["host", "cortex-m4", "cortex-m55"])
def test_the_same_model_gives_the_same_bytes_from_anywhere(target, tmp_path):
    snugc("compile", DIGITS, "--target", target, "-o", tmp_path / "first")
    shutil.copy(SNUGC, tmp_path / "moved")
    shutil.copy(DIGITS, tmp_path / "renamed.tflite")
    call("./moved", "compile", "renamed.tflite", "--target", target, "-o", "second", cwd=tmp_path, env={})
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_stale_files_go_and_the_users_stay(tmp_path):
    out, fresh = tmp_path / "out", tmp_path / "fresh"
    snugc("compile", DIGITS, "-o", out, "--target", "cortex-m4", "--weights=bin")
    assert (out / "net_assembly.S").exists()
    own = {"main.c": b"int main(void) {}", "net_notes.c": b"", "net_weights.S": b"/* rewritten by hand */"}
    for name, content in own.items():
        (out / name).write_bytes(content)
    snugc("compile", DIGITS, "-o", out)
    snugc("compile", DIGITS, "-o", fresh)
    assert contents(out) == contents(fresh) | own


@pytest.mark.parametrize("name", ["CMakeLists.txt", "net.c", "report.json"])
def test_a_file_of_the_users_is_never_replaced(name, tmp_path):
    (tmp_path / name).write_text("{}")
    assert name in snugc("compile", DIGITS, "-o", tmp_path, status=2)
    assert contents(tmp_path) == {name: b"{}"}


def test_each_stage_has_a_dump_of_its_own():
    assert re.search(r"Print a stage: (.*)", snugc("analyze", "--help"))[1].split(", ") == STAGES
    dumps = {stage: snugc("analyze", DIGITS, "--dump", stage) for stage in STAGES}
    assert all(dumps.values())
    assert "depthwise_conv2d" in dumps["import"]
    assert "int net_run(" in dumps["emit"]
    assert len({dumps[stage] for stage in STAGES[1:]}) == len(STAGES) - 1
    assert snugc("analyze", DIGITS, *(f"--dump={stage}" for stage in reversed(STAGES))) == "".join(
        dumps.values()
    )


def test_each_plan_does_what_it_says():
    assert ram_of("--stream-input") < ram_of() < ram_of("--no-cascade") / 3
    assert report_of("--optimize", "speed")["estimated_cycles"] < report_of()["estimated_cycles"]
    assert ram_of("--ram", "12K") <= 12 * 1024


def test_a_size_has_many_spellings():
    for size in "1536", "1.5K", "1.5 kB", "1.5kib", "0x600":
        assert "1,536 bytes" in snugc("analyze", DIGITS, "--ram", size, status=4)


def test_the_report_has_every_key(tmp_path):
    plan = ["--target", "cortex-m4", "--stream-input"]
    snugc("compile", DIGITS, *plan, "-o", tmp_path)
    assert (tmp_path / "report.json").read_text() == snugc("analyze", DIGITS, *plan, "--json")
    report = report_of(*plan)
    lists = {
        "inputs": "name dtype shape bytes row_axis",
        "outputs": "name dtype shape bytes",
        "memories": "name writable bytes live_peak_bytes persistent_bytes read_bytes written_bytes",
        "operators": "name type kernel cascade macs scratch_bytes constants_bytes io_bytes",
        "cascades": "operators own_bytes non_local_bytes",
        "constants": "name memory layout offset bytes",
    }
    for name, keys in lists.items():
        assert report[name]
        for item in report[name]:
            assert item.keys() >= set(keys.split())
    assert (report["format"], report["name"], report["target"]) == (1, "net", "cortex-m4")
    assert [report["inputs"][0][key] for key in ("dtype", "shape", "row_axis")] == ["int8", [1, 64, 64, 1], 1]
    assert report["macs"] == report["executed_macs"] == sum(op["macs"] for op in report["operators"])
    assert report["estimated_cycles"] > 0
    assert sorted([*report["files"], "report.json"]) == sorted(contents(tmp_path))

    arena = report["memories"][0]
    totals = [part["own_bytes"]["arena"] + part["non_local_bytes"]["arena"] for part in report["cascades"]]
    assert max(totals) == arena["live_peak_bytes"] <= arena["bytes"] < report["layerwise_bytes"]
    assert f"#define NET_ARENA_BYTES {arena['bytes']}\n" in (tmp_path / "net.h").read_text()


def test_the_example_reads_its_samples(tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--name", "digits", "--stream-input")
    program = tmp_path / "read-digits"
    call("cc", "-std=c99", *STRICT, "-I", tmp_path, EXAMPLE / "main.c", *tmp_path.glob("*.c"), "-o", program)
    samples = sorted(EXAMPLE.glob("samples/*.pgm"))
    assert re.findall(r"shows a (\d)", call(program, *samples).stdout) == ["2", "5", "7"]

    # The callback's failure halfway through a frame comes back from the run.
    (tmp_path / "half.pgm").write_bytes(samples[0].read_bytes()[:2000])
    assert "cannot read" in call(program, tmp_path / "half.pgm", status=1).stderr


TWO_MODELS = """
#include <algorithm>
#include <cstdio>

#include "ear.h"
#include "eye.h"

alignas(EAR_ALIGNMENT) static char arena[std::max(EAR_ARENA_BYTES, EYE_ARENA_BYTES)];
static const int8_t frame[] = {FRAME};

static void print(const void* scores) {
  for (int i = 0; i < EYE_OUTPUT0_BYTES; i++) std::printf("%d ", static_cast<const int8_t*>(scores)[i]);
}

int main() {
  eye_context eye{};
  ear_context ear{};
  if (eye_init(&eye) != EYE_ERROR_MEMORY) return 1;
  eye.arena = arena + 1;
  if (eye_run(&eye) != EYE_ERROR_MEMORY) return 2;
  eye.arena = ear.arena = arena;
  if (eye_init(&eye) != 0 || ear_init(&ear) != 0) return 3;
  if (eye_input(&eye, 1) || eye_output(&eye, -1)) return 4;

  std::copy_n(frame, EYE_INPUT0_BYTES, static_cast<eye_input0_type*>(eye_input(&eye, 0)));
  if (eye_run(&eye) != 0) return 5;
  print(eye_output(&eye, 0));
  std::copy_n(frame, EAR_INPUT0_BYTES, static_cast<ear_input0_type*>(ear_input(&ear, 0)));
  if (ear_run(&ear) != 0) return 6;
  print(ear_output(&ear, 0));
}
"""


def build_two_models(directory, target, main, *cmake_flags):
    """Builds a program from `main` and two models, through their generated CMakeLists.txt files."""
    snugc("compile", DIGITS, "--target", target, "-o", directory / "eye", "--name", "eye")
    snugc("compile", DIGITS, "--target", target, "-o", directory / "ear", "--name", "ear", "--no-cascade")
    (directory / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(firmware {"CXX" if main.endswith(".cc") else "C"})
        add_compile_options({" ".join(STRICT)})
        add_subdirectory(eye)
        add_subdirectory(ear)
        add_executable(firmware {main})
        target_link_libraries(firmware PRIVATE eye ear)
    """)
    call("cmake", "-G", "Ninja", "-S", directory, "-B", directory / "build", *cmake_flags)
    call("cmake", "--build", directory / "build", "--parallel", 2)
    return directory / "build"


def test_two_models_share_an_arena_in_a_cpp_program(tmp_path):
    (tmp_path / "main.cc").write_text(TWO_MODELS.replace("FRAME", ",".join(map(str, np.load(SEVEN).flat))))
    printed = call(build_two_models(tmp_path, "host", "main.cc") / "firmware").stdout
    assert [int(word) for word in printed.split()] == 2 * tflm_output(DIGITS, np.load(SEVEN))[0].tolist()


@pytest.mark.parametrize("target", CPU_FLAGS)
def test_two_models_link_into_firmware(target, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include "ear.h"\n#include "eye.h"\nint main(void) { return eye_run(0) + ear_run(0); }\n'
    )
    cross = [
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        f"-DCMAKE_C_FLAGS={CPU_FLAGS[target]} -O2",
        "-DCMAKE_EXE_LINKER_FLAGS=--specs=nosys.specs",
    ]
    library = build_two_models(tmp_path, target, "main.c", *cross) / "eye/libeye.a"

    lines = call("arm-none-eabi-nm", "--portability", library).stdout.splitlines()
    symbols = [line.split()[:2] for line in lines if not line.endswith(":")]
    assert ["eye_run", "T"] in symbols
    assert [name for name, kind in symbols if kind in "bBdDC"] == [], "writable static data"
    foreign = {name for name, kind in symbols if kind.isupper() and not name.startswith(("eye_", "__aeabi_"))}
    assert foreign <= {"memcpy", "memmove", "memset", "memcmp"}


@pytest.mark.parametrize("name", ["snug", "snug_", "Net", "memory", "int", "tasks", "test", "m"])
def test_an_awkward_name_builds(name, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--name", name)
    call("cc", "-std=c99", *STRICT, "-fsyntax-only", "-I", tmp_path, *tmp_path.glob("*.c"))
    assert f"int {name}_run({name}_context *context);" in (tmp_path / f"{name}.h").read_text()


def test_a_model_without_kernels_or_weights_builds(tmp_path):
    snugc("compile", copying_model(tmp_path / "copy.tflite", (2, 3)), "-o", tmp_path / "out")
    call(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        tmp_path / "out",
        "-B",
        tmp_path / "build",
        f"-DCMAKE_C_FLAGS={' '.join(STRICT)}",
    )
    call("cmake", "--build", tmp_path / "build")
    assert "net_run" in call("nm", tmp_path / "build/libnet.a").stdout
