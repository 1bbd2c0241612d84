// The one account of a compilation. Every figure is read off the plan, and names are the model's own.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emit/emit.h"
#include "graph/graph.h"

namespace snugc {

struct PortReport {
  Tensor tensor;
  std::optional<int> row_axis;
  int64_t rows = 0;  // if streamed
};

struct MemoryReport {
  std::string name;
  bool writable = false;
  int64_t bytes = 0;
  int64_t live_peak_bytes = 0;
  int64_t persistent_bytes = 0;
  int64_t read_bytes = 0;
  int64_t written_bytes = 0;
  int64_t wait_cycles = 0;
  std::optional<int64_t> size_bytes;  // as the target gives it
};

struct OperatorReport {
  std::string name;
  std::string type;
  Shape output_shape;
  std::string kernel;
  std::optional<int> cascade;  // unset only if nothing runs at all
  int64_t band_rows = 0;       // 0 if it has no step of its own
  int64_t macs = 0;
  int64_t cycles = 0;
  int64_t scratch_bytes = 0;
  int64_t constants_bytes = 0;
  int64_t io_bytes = 0;         // of its inputs and outputs, were they whole
  int64_t fallback_cycles = 0;  // of those, on general kernels
  std::string_view advice;      // about them
  bool runs_on_npu = false;
  std::string why_not_npu;
};

struct CascadeReport {
  std::vector<int> operators;
  int64_t steps = 0;
  int64_t cycles = 0;
  // For each writable memory, both at the cascade's peak there. Neither holds any of the other.
  std::vector<int64_t> own_bytes;
  std::vector<int64_t> non_local_bytes;
  std::string ends_because;
};

struct PeakPart {
  std::string name;
  std::string role;  // "input", "output", "rows", "whole", "scratch", "state" or "weights"
  int64_t rows = 0;
  int64_t all_rows = 0;
  int64_t bytes = 0;
};

struct PeakReport {
  std::string memory;
  int64_t bytes = 0;
  std::optional<int> running_operator;  // unset if the peak is before or after the run
  std::vector<PeakPart> parts;          // the largest first
  std::vector<std::string> advice;
};

struct ConstantReport {
  std::string name;
  int64_t offset_bytes = 0;
  int64_t bytes = 0;
  std::string layout = "native";
  Shape shape;  // as its layout takes it; empty for the native one
};

// What a flag that changes where inputs and outputs live does to the least bytes alive at once.
struct IoCost {
  std::string flag;
  int64_t least_bytes_with = 0;
  int64_t least_bytes_without = 0;
  int64_t external_bytes = 0;  // in the caller's buffers
};

struct PaceReport {
  int input = 0;
  double line_rate_hz = 0;
  int64_t headroom_percent = 0;
  int64_t used_rows = 0;       // the others are let go
  int64_t fifo_bytes = 0;      // the most that its rows take at once
  int64_t latency_cycles = 0;  // from the start of the first row to the end of the run
};

struct NpuReport {
  std::string name;
  std::string memory_mode;
  int64_t calls = 0;  // of its driver, in one run
  int64_t command_bytes = 0;
  int64_t weight_bytes = 0;  // encoded, with their scales and tables
  bool has_untried_tiles = false;
};

struct Report {
  std::string name;
  std::string target;
  std::optional<double> clock_hz;
  std::vector<PortReport> inputs;
  std::vector<PortReport> outputs;
  std::vector<MemoryReport> memories;  // the writable ones, nearest first, and then that of the constants
  int64_t copies = 0;
  int64_t copied_bytes = 0;
  int64_t flash_bytes = 0;  // the constants, and these tables and code
  Footprint footprint;
  int64_t layerwise_bytes = 0;
  int64_t macs = 0;
  int64_t executed_macs = 0;
  int64_t estimated_cycles = 0;
  std::vector<OperatorReport> operators;  // one for each imported node
  std::vector<CascadeReport> cascades;
  PeakReport peak;
  std::vector<ConstantReport> constants;
  std::vector<std::string> files;
  std::optional<IoCost> io_cost;
  std::optional<PaceReport> pace;
  std::optional<NpuReport> npu;
  std::optional<SlidingWindow> window;
  std::vector<std::string> notes;       // what the figures assume, and what would improve them
  std::vector<FrontierPoint> frontier;  // only if asked for

  std::vector<std::pair<std::string, int64_t>> cycles_by_type() const;  // the most first
  int64_t ram_bytes() const;                                            // of all the writable memories
};

// `module.graph` is the simplified graph that came from `imported`.
Report make_report(const Module& module, const Graph& imported, int64_t layerwise_bytes);

std::string to_json(const Report& report);

// What a report.json says that `compile` wrote.
struct Listing {
  std::string name;
  std::vector<std::string> files;
  std::map<std::string, std::string> hashes;  // of those that cannot carry their own
};
// Nothing if snugc did not write it.
std::optional<Listing> listing_in(const std::string& json);
std::string with_hashes(const std::string& json, const std::map<std::string, std::string>& hashes);

// "constants 100, schedule 20, code 30"
std::string flash_parts_text(const Report& report);
// A line on the operators that have the most constants, if any has some.
std::string flash_shares_text(const Report& report);
std::string summary_text(const Report& report);
std::string peak_text(const Report& report);
std::string frontier_text(const Report& report);
std::string full_text(const Report& report);

}  // namespace snugc
