// The finished plan: what runs when, and where every byte lies. Every reported figure is read off it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/integers.h"
#include "program/memories.h"
#include "program/program.h"

namespace snugc {

enum class MemoryId : int {};

struct Memory {
  enum class Kind {
    arena,      // writable, and laid out by the allocator
    constants,  // read-only
    caller,     // one input or output, in a buffer of the caller's
  };
  std::string name;
  Kind kind = Kind::arena;
  int64_t bytes = 0;
  MemorySpec spec;
  int64_t alignment_bytes = 4;  // that its content needs of its start

  int64_t start_alignment_bytes() const { return std::max(alignment_bytes, spec.alignment_bytes); }
};

inline bool overflows(const Memory& memory) {
  return memory.bytes > memory.spec.size_bytes.value_or(memory.bytes);
}

// Every plan has these two. Any farther writable memories follow them, and then the caller's.
constexpr MemoryId arena_memory{0};  // the nearest writable one
constexpr MemoryId constant_memory{1};
constexpr MemoryId far_memory{2};  // behind an NPU's dedicated SRAM

// A value's rows in bands of equal height, but for the first and the last.
struct Banding {
  int64_t rows = 1;
  int64_t band_rows = 1;
  int64_t skew_rows = 0;  // the first band is shorter by this many

  int64_t count() const { return band_of(rows - 1) + 1; }
  int64_t band_of(int64_t row) const { return band_rows == 1 ? row : (row + skew_rows) / band_rows; }
  Range rows_of(int64_t band) const {
    return intersection({band * band_rows - skew_rows, (band + 1) * band_rows - skew_rows}, {0, rows});
  }
};

// Where a value lies: the tables that the generated code reads. A contiguous value is one band.
struct Storage {
  MemoryId memory{};
  Banding banding;
  std::vector<int64_t> band_offsets_bytes;
  bool is_ring = false;      // every band lies where the one before it did
  int64_t period_bands = 0;  // if set, every band lies where the one so many before it did
};

// What is settled once for a task that runs.
struct Binding {
  int kernel = 0;
  int64_t cycles = 0;  // estimated, for all its steps and their waits
  int64_t weights_offset_bytes = 0;
  int64_t state_offset_bytes = 0;
  MemoryId work_memory = arena_memory;  // holds its scratch and its state
  bool counts_on_copy = false;          // the search left room for one
  std::optional<int> copy;              // that brings its weights near
};

// How a step's reads of its weights fare, if they are behind a cache.
struct CachedReads {
  int64_t missed_bytes = 0;
  int64_t bus_cycles = 0;
};

struct Step {
  enum class Action { compute, read_rows };
  Action action = Action::compute;
  TaskId task{};
  Range rows;
  int64_t scratch_offset_bytes = 0;
  int64_t cycles = 0;  // estimated, without waits
  CachedReads weights;
};

// Brings a task's weights into the nearest memory. It is started, and waited for, just before these steps of
// the whole plan. One copy is waited for before the next is started.
struct Copy {
  TaskId task{};
  int64_t start_step = 0;
  int64_t wait_step = 0;
  int64_t offset_bytes = 0;
};

// Tasks whose steps interleave. Between cascades, every live value is whole.
struct Cascade {
  std::vector<TaskId> tasks;
  std::vector<Step> steps;
};

// Steps of the whole plan that go round the first `listed_steps` of them. Each round has the same tasks,
// heights and scratch, for later rows. The last may be cut short.
struct Period {
  Range steps;
  int64_t listed_steps = 0;
};

// Arena bytes with one lifetime. Time 0 is before the run, step i of the whole plan runs at time
// i + 1, and the outputs are read one tick after the last step.
struct Buffer {
  enum class Kind { rows, scratch, state, weights };
  Kind kind = Kind::rows;
  ValueId value{};  // for any but rows, the output of the task that uses it
  Range rows;
  int64_t bytes = 0;
  Range times;
  // The buffer whose place this one takes in the step that reads it last.
  std::optional<int> overwrites;
  MemoryId memory = arena_memory;
};

struct PlacedConstant {
  std::string name;
  Constant content;
  int64_t offset_bytes = 0;
  std::vector<WeightPart> parts;                   // with offsets from its own
  std::optional<int64_t> big_endian_offset_bytes;  // of its twin, in a file for either byte order
};

// The commands for steps that the NPU takes one after another, which are one call of its driver.
struct Payload {
  Range steps;  // of the whole plan
  Range bytes;  // among the constants, after all others
  bool has_untried_tiles = false;
};

struct Plan {
  IdVector<MemoryId, Memory> memories;
  IdVector<ValueId, std::optional<Storage>> storage;  // of the values in use
  IdVector<TaskId, std::optional<Binding>> bindings;  // of the tasks that run
  std::vector<Cascade> cascades;
  std::vector<Period> periods;  // they cover all steps; if there are none, each step is listed
  std::vector<Buffer> buffers;
  std::vector<PlacedConstant> constants;  // in order of offset
  std::vector<Copy> copies;               // beside an NPU, it makes them all
  std::vector<Payload> payloads;
  bool has_dma = true;
  bool preserves_inputs = false;
  bool has_cascades = true;  // false if it was asked to run layer by layer
};

// A plan in brief, for comparing it with others.
struct FrontierPoint {
  int64_t arena_bytes = 0;
  int64_t cycles = 0;
  int64_t executed_macs = 0;
};

// From the nearest to the farthest.
std::vector<MemoryId> writable_memories(const Plan& plan);

// In the order that they run.
std::vector<const Step*> all_steps(const Plan& plan);

// Null for a task that receives a streamed input.
const Kernel* kernel_of(const Program& program, const Plan& plan, TaskId task);

// For each value: what the kernels that touch its rows need, and what its maker needs of scratch and state.
IdVector<ValueId, Alignment> alignments_of(const Program& program, const Plan& plan);

// In order.
std::vector<TaskId> running_tasks(const Plan& plan);
// Those that no NPU runs. The generated code numbers its tasks by this list.
std::vector<TaskId> cpu_tasks(const Program& program, const Plan& plan);

// The one memory that holds every state, and the bytes of it that hold one between runs.
MemoryId state_memory(const Program& program, const Plan& plan);
Range state_span(const Program& program, const Plan& plan, const ProgramState& state);
int64_t persistent_bytes(const Program& program);

// All the bytes of the constants' memory, with zeros in the gaps.
Constant constants_image(const Plan& plan);

int64_t total_cycles(const Plan& plan);

// How many of each task's rows are made. Rows at the end that nothing reads are not.
IdVector<TaskId, int64_t> rows_made(const Program& program, const Plan& plan);
int64_t executed_macs(const Program& program, const Plan& plan);

// The bytes alive in one memory at each time.
std::vector<int64_t> live_bytes(const std::vector<Buffer>& buffers, MemoryId memory = arena_memory);

// The views of `--dump`.
std::string schedule_text(const Program& program, const Plan& plan);
std::string placement_text(const Program& program, const Plan& plan);
std::string allocation_text(const Program& program, const Plan& plan);

}  // namespace snugc
