// What `run` and `validate` share when they talk to a board.
#pragma once

#include <string>

#include "board/remote.h"
#include "cli/model_flags.h"

namespace snugc {

struct SerialArguments {
  SerialOptions port;
  bool has_serial_flags = false;  // any beside --port
  std::string target_path;        // to write

  bool uses_port() const { return !port.device.empty(); }
};

Flags serial_flags(SerialArguments& arguments);

// Before any long work. Throws Fault::invalid if the flags contradict each other.
void check_serial_flags(const SerialArguments& arguments, const ModelArguments& model, bool profiles);

// The cycles and the stack that a plain run of `inputs` ended with, as text. To profile, it runs them again,
// and writes any target file.
std::string board_measurements(RemoteBoard& board, const Runs& inputs, const RunCost& cost,
                               const SerialArguments& arguments, bool profiles);

}  // namespace snugc
