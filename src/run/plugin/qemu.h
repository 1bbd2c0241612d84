#pragma once

#include <cstddef>
#include <cstdint>

// Debian has no qemu-plugin.h. This much of the interface is the same in its versions 1 and 2.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct QemuBlock;
struct QemuInstruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, QemuBlock*));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void*), void* user);
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock*, void (*)(unsigned, void*), int flags, void* user);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction*, void (*)(unsigned, uint32_t, uint64_t, void*),
                                      int flags, int directions, void* user);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void (*)(uint64_t, unsigned, int64_t, uint64_t));
const void* qemu_plugin_insn_haddr(const QemuInstruction*);
size_t qemu_plugin_tb_n_insns(const QemuBlock*);
QemuInstruction* qemu_plugin_tb_get_insn(const QemuBlock*, size_t index);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction*);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
[[gnu::weak]] void* qemu_plugin_scoreboard_new(size_t bytes);  // came with version 2
[[gnu::used]] inline int qemu_plugin_version = qemu_plugin_scoreboard_new != nullptr ? 2 : 1;
}
// NOLINTEND(readability-identifier-naming)
