"""The generated code under the flags and linker scripts of real firmware."""

import re

import pytest
from command_line import DIGITS, ROOT, STRICT, call, compiler, snugc

M4 = ["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16"]
SCRIPT = """
MEMORY {{ FLASH (rx): org = 0x8000000, len = 2M  DTCM (rw): org = 0x20000000, len = 128K  D1 (rw): org = 0x24000000, len = 512K }}
REGION_ALIAS("NET_DTCM", {});
REGION_ALIAS("NET_AXI_SRAM", D1);
SECTIONS {{
  .text : {{ *(.text* .rodata*) }} > FLASH
  .data : {{ *(.data*) }} > D1 AT > FLASH
  INCLUDE net_memories.ld
  .bss : {{ *(.bss*) }} > D1
}}"""  # noqa: E501
MEMORIES = """#include "net.h"
int initialised = 1;
uint8_t near[NET_DTCM_ARRAY_BYTES] NET_DTCM_ATTRIBUTES, far[NET_AXI_SRAM_ARRAY_BYTES] NET_AXI_SRAM_ATTRIBUTES;
"""


@pytest.mark.parametrize("linker", ["arm-none-eabi-ld", "ld.lld"])
def test_the_linker_fragment_puts_each_memory_in_its_ram(linker, tmp_path):
    snugc("compile", DIGITS, "--target", ROOT / "targets/stm32h743.yaml", "-o", tmp_path)
    assert "NET_AXI_SRAM_BYTES 0" in (tmp_path / "net.h").read_text()
    (tmp_path / "main.c").write_text(MEMORIES)
    call(*compiler("gcc", True), *M4, *STRICT, "-c", "main.c", cwd=tmp_path)
    link = [linker, "-e0", "-T", "chip.ld", "main.o", "-o", "image"]
    (tmp_path / "chip.ld").write_text(SCRIPT.format("DTCM"))
    call(*link, cwd=tmp_path)
    assert re.search(r"^20000000 B near$", call("arm-none-eabi-nm", tmp_path / "image").stdout, re.MULTILINE)
    (tmp_path / "chip.ld").write_text(SCRIPT.format("D1"))
    assert "NET_DTCM must be a region from 0x20000000" in call(*link, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("cpu", ["cortex-m7", "cortex-m55", "cortex-m85"])
def test_copies_share_no_cache_line(cpu, tmp_path):
    flash = "{name: flash, size: 1M, read_only: true, bytes_per_cycle: 0.25, latency_cycles: 64}"
    (tmp_path / "chip.yaml").write_text(f"{{cpu: {cpu}, memories: [{{name: sram, size: 12K}}, {flash}]}}")
    plan = [DIGITS, "--target", tmp_path / "chip.yaml", "--optimize=speed"]
    snugc("compile", *plan, "-o", tmp_path)
    assert "#define NET_ALIGNMENT 32 " in (tmp_path / "net.h").read_text()
    copies = re.findall(
        r"\{\d+, \d+, \d+, (\d+), (\d+)\}", (tmp_path / "net.c").read_text().partition("copies[] =")[2]
    )
    assert any(int(size) % 32 for _, size in copies)
    assert all(int(start) % 32 == 0 for start, _ in copies)
    held = [line.split(",") for line in snugc("analyze", *plan, "--dump=buffers").splitlines()]
    assert sorted(int(row[5]) for row in held if row[1] == "32") == sorted(
        -(-int(size) // 32) * 32 for _, size in copies
    )


def test_no_builtin_changes_no_instruction(tmp_path):
    snugc("compile", DIGITS, "--target=cortex-m4", "-o", tmp_path)
    command = [*compiler("gcc", True), *M4, "-Os", "-S", "-o", "-", tmp_path / "net_kernels.c"]
    plain, without = (
        call(*command, *flags).stdout for flags in (["-fno-tree-loop-distribute-patterns"], ["-fno-builtin"])
    )
    assert plain.count("\tbl\t") == without.count("\tbl\t") > 0


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_a_platform_that_reserves_r9_does_not_build(family, tmp_path):
    snugc("compile", DIGITS, "--target=cortex-m4", "-o", tmp_path)
    command = [*compiler(family, True), *M4, "-c", "net_kernels.c"]
    assert "r9 is reserved" in call(*command, "-ffixed-r9", cwd=tmp_path, status=1).stderr
    call(*command, "-ffixed-r9", "-DNET_MAY_USE_R9", cwd=tmp_path)
    call(*command, "-fno-omit-frame-pointer", cwd=tmp_path)


def test_each_routine_has_a_landing_pad_and_a_frame(tmp_path):
    snugc("compile", DIGITS, "--target=cortex-m85", "-o", tmp_path)
    flags = [
        "--target=thumbv8.1m.main-none-eabihf",
        "-march=armv8.1-m.main+mve+pacbti",
        "-mbranch-protection=standard",
    ]
    call("clang", *flags, "-c", "net_assembly.S", cwd=tmp_path)
    path = tmp_path / "net_assembly.o"
    firsts = re.findall(r">:\n +0:\t(.{9})", call("arm-none-eabi-objdump", "-d", path).stdout)
    assert set(firsts) == {"f3af 800f"}
    described = call(
        "arm-none-eabi-readelf", "--arch-specific", "--sections", "--debug-dump=frames", "--wide", path
    ).stdout
    assert "Tag_BTI_use: Yes" in described or "Tag_BTI_use: Compiled with" in described
    assert ".note.GNU-stack" in described
    assert described.count(" FDE ") == len(firsts)


def test_weights_stay_in_a_teensys_flash(tmp_path):
    snugc("compile", DIGITS, "--target=cortex-m7", "-o", tmp_path)
    command = [
        *compiler("gcc", True),
        *M4,
        "-DTEENSYDUINO=159",
        "-D__IMXRT1062__",
        "-S",
        "-o",
        "-",
        "net_weights.c",
    ]
    assert ".section\t.progmem" in call(*command, cwd=tmp_path).stdout


def machine_code(source, *flags):
    """Of each routine, without the padding between them."""
    call("arm-none-eabi-gcc", "-mthumb", *flags, "-O2", "-c", source, "-o", source.with_name("object"))
    listing = call("arm-none-eabi-objdump", "-d", "-marmv8.1-m.main", source.with_name("object")).stdout
    return re.findall(r"^ +\w+:\t([0-9a-f ]+)\t(?!nop)", listing, re.MULTILINE)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m55"])
def test_inline_assembly_has_the_same_instructions_and_nothing_that_iar_refuses(cpu, tmp_path):
    flags = [f"-mcpu={cpu}", *["-mfloat-abi=hard"] * (cpu == "cortex-m55")]
    snugc("compile", DIGITS, "--target", cpu, "-o", tmp_path)
    wanted = machine_code(tmp_path / "net_assembly.S", *flags)
    snugc("compile", DIGITS, "--target", cpu, "-o", tmp_path, "--assembly=inline", "--weights=bin")
    assert not [*tmp_path.glob("*.S")]
    hardened = ["-fstack-protector-all", "-finstrument-functions"]  # neither may add to a routine
    assert machine_code(tmp_path / "net_assembly.c", *flags, *hardened, "-std=c99", *STRICT) == wanted != []

    as_iar = ["-fgnuc-version=0", "-U__clang__", "-D__ICCARM__", "-E", "-P"]
    text = call(*compiler("clang", True), *flags, *as_iar, *tmp_path.glob("*.c")).stdout
    assert not re.search(r"__asm__ *(volatile)? *\(|__builtin_(mem|assume|clz)", text)
    lines = re.findall(r'^ +"(.*)\\n"$', text, re.MULTILINE)
    assert len(lines) >= len(wanted)
    # A directive, ADR, a numbered or indented label, a left-out operand, or a register's alias.
    refused = r"^ *\.|^ adr|^\d|^ .*:|\b\d+[fb]$|^ (add|sub)s? +r\d+, [^,]*$|[ ,\[{](weights|output)\b"
    assert not [line for line in lines if re.search(refused, line)]


def test_inline_assembly_is_for_cortex_m(tmp_path):
    assert "Cortex-M" in snugc(
        "compile", DIGITS, "--target=esp32s3", "--assembly=inline", "-o", tmp_path, status=2
    )
