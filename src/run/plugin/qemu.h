#pragma once

#ifdef _WIN32
#include <windows.h>
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef _WIN32
// A DLL can import only from a file that it names, and each of QEMU's programs has another name.
#define SNUGC_FROM_QEMU(name, ...)                                            \
  inline const auto name = reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>( \
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(nullptr), #name)))
#define SNUGC_FOR_QEMU [[gnu::used, gnu::dllexport]]
#else
#define SNUGC_FROM_QEMU(name, ...) [[gnu::weak]] std::type_identity_t<__VA_ARGS__> name
#define SNUGC_FOR_QEMU [[gnu::used]]
#endif

// Debian has no qemu-plugin.h. This much of the interface is the same in its versions 1 and 2.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct QemuBlock;
struct QemuInstruction;
SNUGC_FROM_QEMU(qemu_plugin_register_vcpu_tb_trans_cb, void(uint64_t id, void (*)(uint64_t, QemuBlock*)));
SNUGC_FROM_QEMU(qemu_plugin_register_atexit_cb, void(uint64_t id, void (*)(uint64_t, void*), void* user));
SNUGC_FROM_QEMU(qemu_plugin_register_vcpu_tb_exec_cb,
                void(QemuBlock*, void (*)(unsigned, void*), int flags, void* user));
SNUGC_FROM_QEMU(qemu_plugin_register_vcpu_mem_cb,
                void(QemuInstruction*, void (*)(unsigned, uint32_t, uint64_t, void*), int flags,
                     int directions, void* user));
SNUGC_FROM_QEMU(qemu_plugin_register_vcpu_syscall_cb,
                void(uint64_t id, void (*)(uint64_t, unsigned, int64_t, uint64_t)));
SNUGC_FROM_QEMU(qemu_plugin_insn_haddr, const void*(const QemuInstruction*));
SNUGC_FROM_QEMU(qemu_plugin_tb_n_insns, size_t(const QemuBlock*));
SNUGC_FROM_QEMU(qemu_plugin_tb_get_insn, QemuInstruction*(const QemuBlock*, size_t index));
SNUGC_FROM_QEMU(qemu_plugin_insn_vaddr, uint64_t(const QemuInstruction*));
SNUGC_FROM_QEMU(qemu_plugin_mem_size_shift, unsigned(uint32_t access));
SNUGC_FROM_QEMU(qemu_plugin_scoreboard_new, void*(size_t bytes));  // came with version 2
SNUGC_FOR_QEMU inline int qemu_plugin_version = qemu_plugin_scoreboard_new != nullptr ? 2 : 1;
}
// NOLINTEND(readability-identifier-naming)
