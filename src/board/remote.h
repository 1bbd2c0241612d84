// A model on a board at the far end of a serial line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "board/expected.h"
#include "board/line.h"
#include "run/executable.h"
#include "run/validate.h"

namespace snugc {

class RemoteBoard {
 public:
  enum class Mode {
    plain,     // the firmware's own loop; it fills RunResult::cost, with measured cycles
    observed,  // it fills RunResult::profile and the checksums
    traced,    // and RunResult::trace
  };
  struct Results {
    std::vector<RunResult> runs;
    std::vector<std::vector<uint32_t>> checksums;  // of each run and task
  };

  // Throws Fault::invalid unless an agent answers that was compiled from this model, with this plan. The
  // model must outlive this object.
  RemoteBoard(const Compilation& model, SerialOptions options);

  // Consecutive runs after one init.
  Results run_each(const Runs& inputs, Mode mode);

  const Compilation& model() const { return model_; }
  const std::string& counter() const { return counter_; }  // of cycles; empty if it has none
  bool has_right_weights() const { return has_right_weights_; }

 private:
  const Compilation& model_;
  Line line_;
  std::string counter_;
  bool has_right_weights_ = false;
};

struct BoardValidation {
  Validation validation;
  std::string faults;  // of the board, as lines of text
  RunCost cost;        // of the last run

  bool passed() const { return validation.passed() && faults.empty(); }
};

// As validate_runs(). Inner tensors cross the line only if their checksums cannot vouch for them.
BoardValidation validate_on(RemoteBoard& board, const Runs& inputs, const Runs& expected,
                            std::optional<double> tolerance);

}  // namespace snugc
