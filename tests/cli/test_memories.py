"""Targets with several memories, as firmware meets them."""

import json
from pathlib import Path

import pytest
from command_line import DIGITS, SEVEN, STRICT, call, snugc, written
from tflite_model import Model

CHIP = """
memories:
  - {{name: sram, size: {}, bytes_per_cycle: 8, section: .fast, alignment: 32}}
  - {{name: psram, size: 1M, bytes_per_cycle: 0.5, latency_cycles: 40}}
  - {{name: flash, size: 1M, read_only: true, bytes_per_cycle: 0.05, latency_cycles: 64, section: .slow}}
"""
VELA = """
[System_Config.Ethos_U55_High_End_Embedded]
axi1_port=OffChipFlash
OffChipFlash_clock_scale=0.125
[Memory_Mode.Shared_Sram]
const_mem_area=Axi1
arena_cache_size=100
"""


def chip(folder, sram_bytes):
    (folder / "chip.yaml").write_text(CHIP.format(sram_bytes))
    return ["--target", folder / "chip.yaml"]


def unpadded_network(path):
    """Its kernels have no reason to skip a byte of a row or of their weights."""
    m = Model(1)
    x = m.input([1, 20, 20, 4])
    for channels in (16, 8, 24, 4):
        side = x.shape[1] - 2
        weights = m.constant([channels, 3, 3, x.shape[3]], scale=0.002, zero_point=0)
        y = m.tensor([1, side, side, channels])
        x = m.apply("CONV_2D", [x, weights], y, "Conv2D", padding=1, strideW=1, strideH=1)
    return written(path, m, x)


@pytest.mark.parametrize("sram_bytes", [300, 3000, 9000])
def test_the_code_moves_the_bytes_that_the_report_says(sram_bytes, tmp_path):
    model = unpadded_network(tmp_path / "model.tflite")
    snugc("compile", model, "-o", tmp_path, *chip(tmp_path, sram_bytes), "--optimize=speed", "--weights=bin")
    counted = ["-fsanitize=thread", "-fno-builtin", "-Dmemcpy=counted_memcpy", "-Dmemset=counted_memset"]
    call("gcc", "-c", "-DNET_PROFILE", *counted, "net.c", "net_kernels.c", cwd=tmp_path)
    counter = Path(__file__).with_name("count_traffic.c")
    call("gcc", "-O2", "-DNET_PROFILE", "-I.", counter, "net.o", "net_kernels.o", cwd=tmp_path)
    lines = call("./a.out", "net.weights", cwd=tmp_path).stdout.splitlines()

    report = json.loads((tmp_path / "report.json").read_text())
    assert lines == [f"{memory['read_bytes']} {memory['written_bytes']}" for memory in report["memories"]]
    assert report["memories"][1]["read_bytes"] > 0 or sram_bytes == 9000
    assert report["copies"] > 0 or sram_bytes == 300


FIRMWARE = """
#include <assert.h>
#include <string.h>
#include "net.h"

static uint8_t sram[NET_SRAM_BYTES] NET_SRAM_ATTRIBUTES;
static uint8_t psram[NET_PSRAM_BYTES + 1] NET_PSRAM_ATTRIBUTES;
static int in_flight, copies, failing_row = -1;

static void start(void *user, void *to, const void *from, size_t bytes) {
  assert(user == &copies && in_flight++ == 0 && (uintptr_t)to % 32 == 0);
  memcpy(to, from, bytes);
  copies++;
}
static void wait(void *user) { assert(user == &copies && in_flight-- == 1); }
static int read_row(void *user, int input, int row, void *to) {
  (void)user, (void)input;
  memset(to, row * 9, NET_INPUT0_ROW_BYTES);
  return row == failing_row ? 7 : 0;
}

int main(void) {
  net_context context = {
      .sram = sram, .psram = psram, .read_row = read_row, .user = &copies,
      .copy_start = start, .copy_wait = wait};
  uint8_t expected[NET_OUTPUT0_BYTES];
  assert(net_init(&context) == 0 && net_run(&context) == 0 && copies > 0 && !in_flight);
  memcpy(expected, net_output(&context, 0), sizeof expected);

  for (failing_row = 0; failing_row < NET_INPUT0_ROWS; failing_row++) {
    assert(net_run(&context) == 7 && !in_flight && !net_running(&context));
  }
  for (int taken = 1; taken < NET_STEP_COUNT; taken++) {
    assert(net_step(&context, taken) == 0 && net_running(&context));
    assert(net_init(&context) == 0 && !in_flight && !net_running(&context));
  }
  for (int count = 1; count < 5; count++) {
    int calls = 0;
    memset(sram, count, sizeof sram);
    memset(psram, count, sizeof psram);
    do assert(net_step(&context, count) == 0 && ++calls); while (net_running(&context));
    assert(calls == (NET_STEP_COUNT + count - 1) / count);
    assert(memcmp(expected, net_output(&context, 0), sizeof expected) == 0);
  }
  context.sram = sram + 16;
  assert(net_run(&context) == NET_ERROR_MEMORY);
  return 0;
}
"""


def test_firmware_places_memories_drives_copies_and_runs_in_slices(tmp_path):
    model = unpadded_network(tmp_path / "model.tflite")
    snugc("compile", model, "-o", tmp_path, *chip(tmp_path, 8000), "--optimize=speed", "--stream-input")
    (tmp_path / "main.c").write_text(FIRMWARE)
    call("gcc", "-std=c99", *STRICT, '-DNET_PSRAM_SECTION=".mine"', *tmp_path.glob("*.c"), cwd=tmp_path)
    call("./a.out", cwd=tmp_path)
    symbols = [line.split() for line in call("objdump", "-t", "a.out", cwd=tmp_path).stdout.splitlines()]
    sections = {words[-1]: words[3] for words in symbols if len(words) == 6}
    assert [sections[name] for name in ("sram", "psram", "net_weights")] == [".fast", ".mine", ".slow"]


def test_a_target_file_runs_on_its_cpu(tmp_path):
    output = snugc(
        "run", DIGITS, "-i", SEVEN, "-o", tmp_path / "out", *chip(tmp_path, 2000), "--cpu=cortex-m4"
    )
    assert "mps2-an386" in output


def test_velas_flags_are_aliases(tmp_path):
    (tmp_path / "vela.ini").write_text(VELA)
    analyze = ["analyze", DIGITS, "--json", "--target", tmp_path / "vela.ini"]
    assert "100 bytes of sram" in snugc(*analyze, status=4)
    roomy = [*analyze, "--arena-cache-size", "16384"]
    assert snugc(*roomy) == snugc(*roomy, "--optimise", "Performance") == snugc(*roomy, "--optimize", "speed")
    assert snugc(*roomy, "--optimise", "Size") == snugc(*roomy, "--optimize", "size") != snugc(*roomy)
