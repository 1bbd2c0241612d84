#include "target/cpu.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "kernels/avx2/avx2.h"
#include "kernels/dsp/dsp.h"
#include "kernels/dsp/s16.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/s16.h"
#include "kernels/neon/neon.h"
#include "kernels/pie/pie.h"
#include "kernels/portable/portable.h"
#include "kernels/rvv/rvv.h"
#include "kernels/thumb1/thumb1.h"

namespace snugc {
namespace {

using timing::Core;

#if defined(__aarch64__) && defined(__ARM_NEON)
constexpr bool is_on_aarch64 = true;
#else
constexpr bool is_on_aarch64 = false;
#endif

// The sizes are those of the linker scripts.
Board mps_board(const std::string& name, const std::string& cpu, const std::vector<std::string>& fpu_flags) {
  std::vector<std::string> flags = {"-mthumb", "-mfloat-abi=hard", "-mcpu=" + cpu};
  flags.insert(flags.end(), fpu_flags.begin(), fpu_flags.end());
  return {.name = name,
          .cpu = cpu,
          .compiler = {"arm-none-eabi-gcc", "Arm compiler",
                       "packages gcc-arm-none-eabi and libnewlib-arm-none-eabi", flags},
          .library_package = "libnewlib-arm-none-eabi",
          .emulator = {"qemu-system-arm",
                       "emulator",
                       "package qemu-system-arm",
                       {"-M", name, "-display", "none", "-monitor", "none", "-serial", "null", "-icount",
                        "shift=7,align=off,sleep=off", "-semihosting-config", "enable=on,target=native",
                        "-kernel"}},
          .disassembler = Tool{"arm-none-eabi-objdump",
                               "disassembler",
                               "package binutils-arm-none-eabi",
                               {"-t", "-d", "-marmv8.1-m.main"}},
          .flash_bytes = 16 << 20,
          .free_ram_bytes = (4096 - 64 - 32) << 10};
}

// For a CPU with no FPU. The board's own CPU runs its code, and traps unaligned accesses if it would.
Board soft_float_board(const std::string& name, const std::string& board_cpu, const std::string& cpu) {
  Board board = mps_board(name, board_cpu, {});
  board.compiler.flags = {"-mthumb", "-mfloat-abi=soft", "-mcpu=" + cpu};
  return board;
}

// Debian's qemu-user runs a program for another CPU as a process.
Board process_board(const std::string& machine, const std::string& cpu, const std::string& qemu_cpu,
                    Tool compiler, const std::string& library_package) {
  return {.name = machine,
          .cpu = cpu,
          .is_process = true,
          .compiler = std::move(compiler),
          .library_package = library_package,
          .emulator = {"qemu-" + machine, "emulator", "package qemu-user", {"-cpu", qemu_cpu}},
          .flash_bytes = 256 << 20,
          .free_ram_bytes = 256 << 20};  // the heap of harness/process.c
}

Tool clang(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-ffp-contract=off", "-fomit-frame-pointer"});
  return {"clang-22", "compiler", "package clang-22", std::move(flags)};
}

Board riscv_board() {
  const Tool gcc = {"riscv64-unknown-elf-gcc",
                    "RISC-V compiler",
                    "packages gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf",
                    {"-march=rv32imc", "-mabi=ilp32", "-mno-relax", "--specs=picolibc.specs",
                     "--picolibc-buildtype=release", "-nostartfiles", "-Triscv32.ld"}};
  return process_board("riscv32", "rv32imc", "rv32", gcc, "picolibc-riscv64-unknown-elf");
}

// Debian's GCC is older than the vector intrinsics.
Board riscv_vector_board() {
  Board board = riscv_board();
  board.cpu = "rv32-zve32x";
  board.linker = board.compiler;
  board.compiler = clang({"--target=riscv32", "-march=rv32imc_zve32x_zvl128b", "-mabi=ilp32", "-mno-relax"});
  board.emulator.flags = {"-cpu", "rv32,v=true,vlen=128,elen=32,vext_spec=v1.0"};
  return board;
}

// This Clang knows the ESP32's features, but not its name. Given the FPU, it fails on a choice between two
// constants, so floats are calls of the library.
Board xtensa_board() {
  std::vector<std::string> flags = {"--target=xtensa", "-fno-integrated-as", "-Wno-pass-failed"};
  for (const std::string feature : {"density", "mul16", "mul32", "mul32high", "div32", "sext", "nsa",
                                    "minmax", "clamps", "loop", "exception", "windowed"})
    flags.insert(flags.end(), {"-Xclang", "-target-feature", "-Xclang", "+" + feature});
  Board board = process_board("xtensa", "de233_fpu", "de233_fpu", clang(flags), "picolibc-xtensa-lx106-elf");
  board.assembler =
      Tool{"llvm-mc-22", "assembler", "package llvm-22", {"-triple=xtensa", "-mcpu=esp32", "-filetype=obj"}};
  board.linker = Tool{"xtensa-lx106-elf-gcc",
                      "Xtensa linker",
                      "packages gcc-xtensa-lx106 and picolibc-xtensa-lx106-elf",
                      {"-L/usr/lib/xtensa-lx106-elf/lib/release", "-nostartfiles", "-Txtensa.ld",
                       "-Wl,--no-relax,-z,noexecstack"}};
  return board;
}

Board aarch64_board() {
  const Tool gcc = {"aarch64-linux-gnu-gcc",
                    "AArch64 compiler",
                    "packages gcc-aarch64-linux-gnu and libc6-dev-arm64-cross",
                    {"-march=armv8.2-a+dotprod", "-static"}};
  return process_board("aarch64", "aarch64", "cortex-a76", gcc, "libc6-dev-arm64-cross");
}

Board s390x_board() {
  const Tool gcc = {"s390x-linux-gnu-gcc",
                    "IBM Z compiler",
                    "packages gcc-s390x-linux-gnu and libc6-dev-s390x-cross",
                    {"-static"}};
  return process_board("s390x", "s390x", "max", gcc, "libc6-dev-s390x-cross");
}

Cpu cortex_m(Cpu cpu) {
  cpu.most_stack_bytes = 1024;
  cpu.tvm_target = "c -keys=arm_cpu,cpu -mcpu=" + cpu.name;
  return cpu;
}

}  // namespace

const std::vector<Cpu>& all_cpus() {
  static const std::vector<Cpu> cpus = {
      {.name = "host",
       .backends = {is_on_aarch64 ? &neon::backend : &avx2::backend, &portable::backend},
       .measured_as = is_on_aarch64 ? "aarch64" : "x86-64",
       .vectorises_loops = true,
       .runs_from_flash = false,
       .has_esp_idf = true},
      {.name = "portable", .backends = {&portable::backend}, .measured_as = "cortex-m4", .has_esp_idf = true},
      cortex_m({.name = "cortex-m0plus",
                .backends = {&thumb1::backend, &thumb1::backend_in_software, &portable::backend},
                .prices = {Core::m0plus, 2.35},
                .board = soft_float_board("mps2-an385", "cortex-m3", "cortex-m0plus"),
                .measured_as = "thumb1"}),
      cortex_m({.name = "cortex-m23",
                .backends = {&thumb1::backend, &thumb1::backend_in_software, &portable::backend},
                .prices = {Core::m0plus, 2.35},
                .board = soft_float_board("mps2-an505", "cortex-m33", "cortex-m23"),
                .measured_as = "thumb1"}),
      cortex_m({.name = "cortex-m3",
                .backends = {&thumb1::backend_with_thumb2, &thumb1::backend_in_software, &portable::backend},
                .prices = {Core::m3, 1.55},
                .board = soft_float_board("mps2-an385", "cortex-m3", "cortex-m3"),
                .measured_as = "thumb1"}),
      cortex_m({.name = "cortex-m4",
                .backends = {&dsp::backend, &dsp::s16_backend, &portable::backend},
                .prices = {Core::m4, 1.45},
                .board = mps_board("mps2-an386", "cortex-m4", {"-mfpu=fpv4-sp-d16"}),
                .measured_as = "cortex-m4"}),
      cortex_m({.name = "cortex-m7",
                .backends = {&dsp::backend, &dsp::s16_backend, &portable::backend},
                .prices = {Core::m7, 1.0},
                .board = mps_board("mps2-an500", "cortex-m7", {"-mfpu=fpv5-d16"}),
                .measured_as = "cortex-m7",
                .cache_line_bytes = 32}),
      cortex_m({.name = "cortex-m33",
                .backends = {&dsp::backend, &dsp::s16_backend, &portable::backend},
                .prices = {Core::m33, 1.35},
                .board = mps_board("mps2-an505", "cortex-m33", {"-mfpu=fpv5-sp-d16"}),
                .measured_as = "cortex-m4"}),
      cortex_m({.name = "cortex-m55",
                .backends = {&helium::backend, &helium::s16_backend, &dsp::backend, &dsp::s16_backend,
                             &portable::backend},
                .prices = {Core::m55, 1.3},
                .board = mps_board("mps3-an547", "cortex-m55", {}),
                .measured_as = "cortex-m55",
                .vectorises_loops = true,
                .cache_line_bytes = 32,
                .needs_fpu = true}),
      cortex_m({.name = "cortex-m85",
                .backends = {&helium::backend, &helium::s16_backend, &dsp::backend, &dsp::s16_backend,
                             &portable::backend},
                .prices = {Core::m55, 1.3},
                .board = mps_board("mps3-an547", "cortex-m55", {}),
                .measured_as = "cortex-m55",
                .vectorises_loops = true,
                .cache_line_bytes = 32,
                .needs_fpu = true}),
      {.name = "esp32",
       .backends = {&portable::backend_with_unsigned_weights},
       .prices = {Core::m4, 1.45},
       .board = xtensa_board(),
       .measured_as = "xtensa",
       .has_esp_idf = true,
       .esp_idf_chips = {"esp32", "esp32s3"}},
      {.name = "esp32s3",
       .backends = {&pie::backend, &portable::backend_with_unsigned_weights},
       .prices = {Core::m4, 1.45},
       .board = xtensa_board(),
       .measured_as = "xtensa",
       .has_esp_idf = true,
       .esp_idf_chips = {"esp32s3"}},
      {.name = "rv32imc",
       .backends = {&portable::backend},
       .prices = {Core::m4, 1.45},
       .board = riscv_board(),
       .measured_as = "rv32imc",
       .has_esp_idf = true},
      {.name = "rv32-zve32x",
       .backends = {&rvv::backend, &portable::backend},
       .prices = {Core::m4, 1.45},
       .board = riscv_vector_board(),
       .measured_as = "rv32-zve32x",
       .vectorises_loops = true},
      {.name = "aarch64",
       .backends = {&neon::backend, &portable::backend},
       .prices = {Core::m4, 1},
       .board = aarch64_board(),
       .measured_as = "aarch64",
       .vectorises_loops = true,
       .runs_from_flash = false},
      {.name = "s390x",
       .backends = {&portable::backend},
       .prices = {Core::m4, 1},
       .board = s390x_board(),
       .measured_as = "s390x",
       .runs_from_flash = false,
       .is_big_endian = true}};
  return cpus;
}

const Cpu& find_cpu(std::string_view name) {
  std::vector<std::string> names;
  for (const Cpu& cpu : all_cpus()) {
    if (cpu.name == to_lower(name)) return cpu;
    names.push_back(cpu.name);
  }
  fail(Fault::invalid, "unknown CPU '{}'{}; the CPUs are {}", printable(name), did_you_mean(name, names),
       join(names, ", "));
}

}  // namespace snugc
