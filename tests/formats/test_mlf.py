"""TVM's Model Library Format, read as its consumers read it."""

import json
import os
import re
import tarfile

import numpy as np
import pytest
from command_line import DIGITS, SEVEN, STRICT, call, snugc, tflm_output, written
from corpus import FOLDER, entries, first_run, needs_corpus
from onnx_model import Model, saved
from tflite_model import Model as TfliteModel

SANITIZE = ["-fsanitize=address", "-fno-pie", "-no-pie"]
# The sanitizer does not guard an array that has a section.
GUARDED = "-DTVMGEN_DEFAULT_NET_ARENA_ATTRIBUTES=__attribute__((aligned(16)))"
CLIENT = """
#include <stdio.h>
#include <stdlib.h>
#include "tvmgen_default.h"

const char *__asan_default_options(void) { return "detect_leaks=0"; }

int main(void) {
#ifdef TVMGEN_DEFAULT_ARENA_WORKSPACE_POOL_SIZE
  struct tvmgen_default_workspace_pools pools = {malloc(TVMGEN_DEFAULT_ARENA_WORKSPACE_POOL_SIZE)};
#endif
#ifdef MAPPED
  struct tvmgen_default_inputs in = tvmgen_default_map_inputs(&pools);
  struct tvmgen_default_outputs out = tvmgen_default_map_outputs(&pools);
#else
  struct tvmgen_default_inputs in = {malloc(IN_SIZE)};
  struct tvmgen_default_outputs out = {malloc(OUT_SIZE)};
#endif
  while (fread(in.IN, IN_SIZE, 1, stdin) == 1) {
    if (tvmgen_default_run(ARGUMENTS) != 0) return 1;
    for (int i = 0; i < OUT_SIZE; i++) printf("%02x", ((unsigned char *)out.OUT)[i]);
  }
#if !defined TVMGEN_DEFAULT_ARENA_WORKSPACE_POOL_SIZE
  return tvmgen_default___tvm_main__(in.IN, out.OUT) != 0 || tvmgen_default___tvm_main__(in.IN, NULL) == 0;
#endif
  return 0;
}
"""
ARGUMENTS = {"internal": "&in,&out", "caller": "&in,&out,&pools", "caller-io": "&pools"}


def extract(model, folder, *flags, name="default", **options):
    snugc("compile", model, "-o", folder, "--format=mlf", *flags, **options)
    call("tar", "-xf", f"{name}.tar", cwd=folder)
    return json.loads((folder / "metadata.json").read_text())["modules"]


def main_of(module):
    return module["memory"]["functions"]["main"][0]


def run_client(folder, module, data, pools="internal"):
    defines = [f"-DARGUMENTS={ARGUMENTS[pools]}", GUARDED, *(["-DMAPPED"] if pools == "caller-io" else [])]
    for side in ("in", "out"):
        [member] = (re.sub(r"\W", "_", name) for name in main_of(module)[f"{side}puts"])
        defines += [
            f"-D{side.upper()}={member}",
            f"-D{side.upper()}_SIZE=TVMGEN_DEFAULT_{member.upper()}_SIZE",
        ]
    (folder / "client.c").write_text(CLIENT)
    (folder / "input").write_bytes(data)
    sources = folder.glob("codegen/host/src/*.c")
    call(
        "gcc",
        "-std=c99",
        *STRICT,
        *SANITIZE,
        *defines,
        "-Icodegen/host/include",
        "client.c",
        *sources,
        cwd=folder,
    )
    with (folder / "input").open() as file:
        return bytes.fromhex(call("./a.out", cwd=folder, stdin=file).stdout)


@pytest.mark.parametrize("pools", ARGUMENTS)
def test_a_client_needs_only_the_archive(pools, tmp_path):
    module = extract(DIGITS, tmp_path, "--pools", pools)["default"]
    values = np.load(SEVEN)
    assert run_client(tmp_path, module, values.tobytes(), pools) == tflm_output(DIGITS, values).tobytes()

    report, main = json.loads((tmp_path / "report.json").read_text()), main_of(module)
    sizes = [main[f"{part}_size_bytes"] for part in ("workspace", "constants", "io")]
    assert sizes == [report["memories"][0]["bytes"], report["memories"][1]["bytes"], 64 * 64 + 10]
    assert f"WORKSPACE_SIZE {sizes[0]}\n" in (tmp_path / "codegen/host/include/tvmgen_default.h").read_text()


@needs_corpus
@pytest.mark.parametrize(
    ("name", "most_bytes"),
    [("kws", 17_232 // 3), ("resnet8", 66_112 // 3), ("vww", 64_800 // 3), ("ad01", 1160)],
)
def test_mlperf_tiny_needs_less_than_under_microtvm(name, most_bytes, tmp_path):
    module = extract(FOLDER / entries()[name]["file"], tmp_path)["default"]
    assert main_of(module)["workspace_size_bytes"] <= most_bytes
    assert [run_client(tmp_path, module, *first_run(name, "in"))] == first_run(name, "out")


def test_state_lasts_from_run_to_run(tmp_path):
    m = Model()
    x, total = m.input(2), m.input(2)
    model = saved(m.proto(y := m.Add(x, total), z := m.Identity(y)), tmp_path)
    module = extract(model, tmp_path, f"--carry={z}:{total}")["default"]
    sums = run_client(tmp_path, module, np.float32([1, 2, 3, 4]).tobytes())
    assert np.frombuffer(sums, "float32").tolist() == [1, 2, 4, 6]


def test_the_archive_holds_the_longest_name_and_the_latest_date(tmp_path):
    name, seconds = "n" * 64, 253_402_300_799
    dated = os.environ | {"SOURCE_DATE_EPOCH": str(seconds)}
    snugc("compile", DIGITS, "--format=mlf", "--name", name, "-o", tmp_path, env=dated)
    with tarfile.open(tmp_path / f"{name}.tar", "r:") as archive:
        assert {member.mtime for member in archive} == {seconds}
        assert b"9999-12-31 23:59:59Z" in archive.extractfile("./metadata.json").read()
        assert f"./codegen/host/include/tvmgen_{name}.h" in archive.getnames()


def test_the_archive_has_tvms_members_and_the_given_date(tmp_path):
    dated = os.environ | {"SOURCE_DATE_EPOCH": "1700000000"}
    module = extract(DIGITS, tmp_path, "--target=cortex-m55", env=dated)["default"]
    assert module["export_datetime"] == "2023-11-14 22:13:20Z"
    assert (module["style"], module["executors"]) == ("full-model", ["aot"])
    scratch = [
        f["workspace"][0]["workspace_size_bytes"] for f in module["memory"]["functions"]["operator_functions"]
    ]
    assert 0 < max(scratch) < main_of(module)["workspace_size_bytes"]
    with tarfile.open(tmp_path / "default.tar", "r:") as archive:
        assert {(m.uid, m.uname, m.mtime) for m in archive} == {(0, "root", 1_700_000_000)}
        names = set(archive.getnames())
    assert {".", "./metadata.json", "./src/default.relay", "./runtime/include", "./codegen/host"} < names
    assert (tmp_path / "parameters/default.params").read_bytes() == bytes.fromhex("b79c04054f8de5f7") + bytes(
        24
    )


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
def test_assembly_travels_as_c(cpu, tmp_path):
    """The same machine code comes of it."""
    extract(DIGITS, tmp_path, "--target", cpu)
    snugc(
        "compile", DIGITS, "-o", tmp_path / "c", "--target", cpu, "--external-io", "--name=tvmgen_default_net"
    )
    [wrapped] = (path for path in tmp_path.glob("codegen/host/src/*.c") if "__asm__(\n" in path.read_text())
    flags = [
        f"-mcpu={cpu}",
        "-mthumb",
        "-mfloat-abi=hard",
        "-std=c99",
        *STRICT,
        "-c",
        "-o",
        tmp_path / "object",
    ]
    listings = []
    for source in (wrapped, tmp_path / "c/tvmgen_default_net_assembly.S"):
        call("arm-none-eabi-gcc", *flags, source)
        listings.append(call("arm-none-eabi-objdump", "-d", tmp_path / "object").stdout)
    assert listings[0] == listings[1]
    call("clang", "--target=arm-none-eabi", *flags, wrapped)


def test_two_modules_with_awkward_names_link_into_one_cpp_program(tmp_path):
    m = TfliteModel(1)
    names = ["x:0", "a.b", "a/b", "A_B", "int", "3d", "", "workspace", '*/"\n']
    inputs = [m.input([4]) for _ in names]
    outputs = [m.apply("RELU", [x], m.like(x, [4])) for x in inputs]
    for name, x, y in zip(names, inputs, outputs, strict=True):
        m.graph.tensors[x.index].name = m.graph.tensors[y.index].name = name
    other = written(tmp_path / "names.tflite", m, outputs)
    modules = extract(DIGITS, tmp_path, "--name=eye", f"--module=other={other}", name="eye")
    assert len(main_of(modules["other"])["inputs"]) == len(names)

    (tmp_path / "main.cc").write_text("""
        #include "tvmgen_eye.h"
        #include "tvmgen_other.h"
        int main() {
          tvmgen_other_inputs in{};
          tvmgen_other_outputs out{};
          in.x_0 = in.a_b = in.a_b_2 = in.A_B_3 = in.int_ = in.t_3d = in.input6 = nullptr;
          return tvmgen_other_run(&in, &out) == -1 ? 0 : tvmgen_eye_run(nullptr, nullptr);
        }""")
    call("gcc", "-c", *STRICT, *tmp_path.glob("codegen/host/src/*.c"), cwd=tmp_path)
    call("g++", "-Icodegen/host/include", "main.cc", *tmp_path.glob("*.o"), cwd=tmp_path)
    call("./a.out", cwd=tmp_path)


@pytest.mark.parametrize(
    "flags",
    [
        "--format=mlf --stream-input",
        "--format=mlf --name=Net",
        "--format=mlf --weights=bin",
        "--format=mlf --package=zephyr",
        f"--format=mlf --module=default={DIGITS}",
        "--format=tflite --no-cascade",
        "--pools=caller",
        f"--module=other={DIGITS}",
        "--package=esp-idf --target=cortex-m4",
    ],
)
def test_flags_that_contradict_each_other_are_refused(flags, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path / "out", *flags.split(" ", 1), status=2)
    assert not (tmp_path / "out").exists()
