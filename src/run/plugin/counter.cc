// A plugin for qemu-user that counts instructions. The program reads the count so far from a pipe, which is
// filled just before each read; see harness/process.c.
#include <unistd.h>

#include <array>
#include <cstring>

#include "qemu.h"

namespace snugc::plugin {
namespace {

constexpr int counter_file = 987;

uint64_t count = 0;
std::array<int, 2> pipe_ends;
bool is_xtensa = false;

// What stands in for missing instructions: see run/xtensa.cc, and harness/xtensa.ld.
bool is_of_model(const QemuInstruction* first) {
  constexpr uint64_t program_start = 0x400000;
  const void* bytes = qemu_plugin_insn_haddr(first);
  return qemu_plugin_insn_vaddr(first) < program_start ||
         (bytes != nullptr && std::memcmp(bytes, "\xf0\xff\x20", 3) == 0);  // or a15, a15, a15
}

void on_translation(uint64_t /*id*/, QemuBlock* block) {
  if (is_xtensa && is_of_model(qemu_plugin_tb_get_insn(block, 0))) return;
  qemu_plugin_register_vcpu_tb_exec_cb(
      block, [](unsigned, void* length) { count += reinterpret_cast<uintptr_t>(length); }, 0,
      reinterpret_cast<void*>(qemu_plugin_tb_n_insns(block)));  // NOLINT(performance-no-int-to-ptr)
}

void on_system_call(uint64_t /*id*/, unsigned /*cpu*/, int64_t /*number*/, uint64_t first_argument) {
  if (first_argument == counter_file && write(pipe_ends[1], &count, sizeof count) != sizeof count) _exit(1);
}

}  // namespace

// `info` starts with the name of the machine.
extern "C" int qemu_plugin_install(uint64_t id, const char* const* info, int /*count*/,
                                   char** /*arguments*/) {
  is_xtensa = std::strcmp(*info, "xtensa") == 0;
  if (pipe(pipe_ends.data()) != 0 || dup2(pipe_ends[0], counter_file) < 0) return 1;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}

}  // namespace snugc::plugin
