// The files of a module, one function each.
#pragma once

#include <ostream>
#include <string>

#include "emit/c_text.h"
#include "emit/emit.h"

namespace snugc {

std::string api_header(const Module& module, const std::string& kernel_interface);
// With a weights file, `weights_check` defines weights_belong().
std::string api_source(const Module& module, const std::string& weights_check = "");

// For NAME.h: the size of each memory, and its section and alignment.
std::string memory_macros(const Module& module);
std::string placement_macros(const Module& module);
// NAME_memories.ld. Empty if no memory has a section.
std::string linker_fragment(const Module& module);
// Where a task's scratch and state are counted from.
MemoryId work_memory(const Module& module, TaskId task);

// The constant tables that api_source() runs from.
std::string schedule_tables(const Module& module);
UnsignedType offset_type(const Module& module);
bool has_band_periods(const Module& module);
// Of those tables, given the size of each C type.
using SizeOf = std::function<int64_t(const std::string&)>;
int64_t schedule_bytes(const Module& module, const SizeOf& size_of);

// Those of the kernels that the plan uses.
std::vector<SourceRef> kernel_sources(const Module& module);

// The statements that run the steps from the number `next` to `end`, given `memories` and `status`, and
// either `context` or `outer`.
std::string step_loop(const Module& module, bool has_context);

struct KernelFiles {
  std::string interface;  // for NAME.h
  std::vector<GeneratedFile> own_files;
  std::string header;
  std::string source;    // empty if there is no C
  std::string assembly;  // empty if there is none
};
KernelFiles kernel_files(const Module& module);

void write_weights(std::ostream& out, const Module& module);

// For a weights file: its part of NAME.h, and the files that depend on it, given the rest of the code.
std::string weights_macros(const Module& module);
std::string weights_declarations(const Module& module);
std::vector<GeneratedFile> files_with_weights(const Module& module, const std::vector<GeneratedFile>& code);

// For NAME.h: where each stickified tensor lies, and how zDNN takes it. Empty if there is none.
std::string zdnn_declarations(const Module& module);

// All but the last are empty unless the module calls an NPU. That defines serve_npu() and end_run().
std::string npu_macros(const Module& module);
std::string npu_context_fields(const Module& module);
std::string payload_list(const Module& module);
std::string npu_functions(const Module& module);

// Each is empty unless an output is streamed or an input is paced. They define write_rows(), and await_rows()
// and publish().
std::string stream_context_fields(const Module& module);
std::string stream_declarations(const Module& module);
std::string stream_functions(const Module& module);
// Of a program that has a pace: the numbers of that input, and of the task that waits for its rows.
int64_t paced_input(const Module& module);
int64_t paced_task(const Module& module);

// The entries of the table of steps. One stands for all the steps of a payload.
int64_t step_count(const Module& module);

inline bool calls_npu(const Module& module) { return !module.plan.payloads.empty(); }
inline bool copies_by_cpu(const Module& module) { return !module.plan.copies.empty() && !module.program.npu; }
bool streams_input(const Module& module);  // through read_row
bool streams_output(const Module& module);
bool has_external_io(const Module& module);

}  // namespace snugc
