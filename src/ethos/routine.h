// What the NPU does for a task. A back end describes a *job*. Once every task is known, so that the layout
// of each operand is, the job is tuned into *routines*, among which the planner chooses.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "ethos/filter.h"
#include "ethos/operation.h"

namespace snugc::ethos {

// What a job needs of the order of bytes in an operand's rows.
struct View {
  enum class Kind {
    plain,   // NHWC
    image,   // NHWC, or bricks of this shape
    shared,  // any, if the job's other shared operands have the same
  };
  Kind kind = Kind::plain;
  int64_t width = 0;
  int64_t channels = 0;

  bool operator==(const View&) const = default;
};

struct Job {
  std::function<std::vector<Operation>(Range rows)> operations;
  std::vector<Filter> filters;
  std::vector<uint8_t> constants;  // tables and numbers
  int64_t scratch_bytes = 0;
  std::vector<View> input_views;  // plain for any beyond these
  View output_view;
};

struct Placement {
  bool is_bricks = false;
  Bus bus;
};

struct CallTime {
  int64_t cycles = 0;
  int64_t constants_cycles = 0;
};

class Routine {
 public:
  struct Operands {
    std::vector<Placement> inputs;
    Placement output;
    int64_t rows = 1;  // of the task
  };

  Routine(const Npu& npu, const Job& job, Operands operands, std::vector<PackedFilter> filters)
      : npu_(npu),
        operations_(job.operations),
        operands_(std::move(operands)),
        filters_(std::move(filters)) {}

  // `is_copied` says that its constants have been brought into SRAM.
  std::vector<Operation> operations(Range rows, bool is_copied) const;
  CallTime time_of(int64_t rows, bool is_copied) const;

 private:
  Npu npu_;
  std::function<std::vector<Operation>(Range rows)> operations_;
  Operands operands_;
  std::vector<PackedFilter> filters_;
  mutable std::map<std::pair<int64_t, bool>, CallTime> times_;
};

struct Tuned {
  std::shared_ptr<const Routine> routine;
  std::vector<uint8_t> constants;
};

// One for each order of its weights that is the best for some height of call.
std::vector<Tuned> tune(const Npu& npu, const Job& job, const Routine::Operands& operands);

}  // namespace snugc::ethos
