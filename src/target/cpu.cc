#include "target/cpu.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "kernels/avx2/avx2.h"
#include "kernels/dsp/dsp.h"
#include "kernels/dsp/s16.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/s16.h"
#include "kernels/portable/portable.h"
#include "kernels/thumb1/thumb1.h"

namespace snugc {
namespace {

using timing::Core;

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
          .disassembler = {"arm-none-eabi-objdump",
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

Cpu cortex_m(Cpu cpu) {
  cpu.most_stack_bytes = 1024;
  cpu.tvm_target = "c -keys=arm_cpu,cpu -mcpu=" + cpu.name;
  return cpu;
}

}  // namespace

const std::vector<Cpu>& all_cpus() {
  static const std::vector<Cpu> cpus = {
      {.name = "host",
       .backends = {&avx2::backend, &portable::backend},
       .measured_as = "x86-64",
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
                .needs_fpu = true})};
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
