// One way to compute a task: C code, the constants that it reads, and what it costs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/constant.h"
#include "program/parameter.h"
#include "program/work.h"

namespace snugc {

namespace ethos {
struct Job;
struct Npu;
class Routine;
}  // namespace ethos

// The alignment that kernels may count on without asking.
constexpr int64_t word_bytes = 4;

// What some code adds to a firmware image.
struct Footprint {
  int64_t code_bytes = 0;
  int64_t table_bytes = 0;
  int64_t stack_bytes = 0;
};

// A unit of the generated kernel files, written once however many layers use it. Every external name
// in it starts with snug_ or SNUG_, which the emitter replaces with the model's name.
struct Source {
  std::string name;          // equal names mean equal text
  std::string declarations;  // goes to NAME_kernels.h
  std::string definitions;   // goes to NAME_kernels.c
  std::string assembly;      // goes to NAME_assembly.S
  std::vector<std::shared_ptr<const Source>> needs;
  std::string interface;  // goes to NAME.h
  // If set, gives the finished text of NAME_<name>.c for that NAME.
  std::function<std::string(const std::string&)> own_file;
  // Needed too: routines and kernels that run with this source's frames, or its needs', on the stack.
  std::vector<std::shared_ptr<const Source>> callees;
  Footprint footprint;  // of its assembly and its own file; that of its C is looked up
  std::map<std::string, std::vector<std::string>> structs;  // that it generates, with their members' types
  std::vector<std::string> local_types;                     // of its large local variables
  bool calls_libm = false;
};
using SourceRef = std::shared_ptr<const Source>;

// Each source that these need, once, and before whatever needs it.
std::vector<const Source*> with_all_needs(const std::vector<SourceRef>& sources);

// A source with no text of its own, for a driver and what it is given to call. Null entries are left out.
SourceRef calling(const SourceRef& driver, std::vector<SourceRef> callees);

// What the cost of one call depends on, beyond the layer itself.
struct CallShape {
  int64_t rows = 1;
  int64_t adjacent_input_rows = 1;  // input rows lie back to back in runs of this many
  bool has_copied_weights = false;  // the NPU reads them from SRAM
};

// Some of a kernel's weights, in a layout that others than the kernel can read.
struct WeightPart {
  std::string name;    // as in the model: any bytes
  std::string layout;  // such as "HWCK"
  std::vector<int64_t> shape;
  int64_t offset_bytes = 0;
  int64_t bytes = 0;
  std::string function;  // of the library that takes it
  std::string argument;
  std::string settings;  // the call's other arguments, in words; only its first part has them
};

struct Alignment {
  int64_t row_bytes = word_bytes;  // of the rows that it reads and writes, where their size is a multiple
  int64_t scratch_bytes = word_bytes;
  int64_t state_bytes = word_bytes;

  bool operator==(const Alignment&) const = default;
};

// The C function is `void function(const function_params *, const snug_call *)`.
struct Kernel {
  std::string name;  // for reports, such as "helium conv 2x4"
  std::string function;
  Fields parameters;
  SourceRef source;
  Constant weights;           // all that it reads through snug_call.weights
  int64_t scratch_bytes = 0;  // undefined at the start of each call
  std::function<Work(CallShape)> work;
  // Each output row may lie exactly over the same row of an input, where their sizes are equal.
  bool in_place = false;
  int64_t weights_alignment_bytes = 4;  // where they are stored; see needed_weights_alignment_bytes()
  std::vector<WeightPart> weight_parts;
  // If other kernels have the very same weights: the identities of the constants that they are made of.
  std::vector<const void*> weights_origin;
  int64_t tile_rows = 1;    // calls start at multiples of this many rows
  int64_t state_bytes = 0;  // kept from its first call to its last
  int64_t best_rows = 1;    // shorter calls waste so much that another kernel is faster
  Alignment alignment;
  std::string_view advice;  // if it is a general fallback: what the user could change

  // For the NPU, in place of C: its back end's job, and then the routine that tuning makes of that.
  std::shared_ptr<const ethos::Job> job;
  std::shared_ptr<const ethos::Routine> routine;
  std::string why_not_npu;  // of C that runs beside one
};

// What a copy of its weights, or a stage's, must keep. No code needs more than a vector's alignment.
int64_t needed_weights_alignment_bytes(const Kernel& kernel);

}  // namespace snugc
