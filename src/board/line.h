// snugc's end of the serial line. firmware/line.h describes what passes over it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "board/frame.h"
#include "board/serial_port.h"
#include "ops/ops.h"

namespace snugc {

struct SerialOptions {
  std::string device;
  unsigned baud = 115200;
  std::optional<double> timeout_seconds;  // for each reply
};

// Every failure throws Fault::invalid.
class Line {
 public:
  struct Command {
    uint8_t kind = LINE_HELLO;
    Bytes body;
    std::vector<Bytes> inputs;  // of which the agent asks for pieces
    int64_t most_result_bytes = 0;
    double work_seconds = 0;  // that the agent may need before any one reply
  };

  explicit Line(SerialOptions options);

  Bytes results_of(const Command& command, Progress* progress = nullptr);

  const std::string& device() const { return options_.device; }

 private:
  Frame reply_to(uint8_t kind, const Bytes& body, double work_seconds);
  std::optional<Frame> take_reply();

  SerialOptions options_;
  SerialPort port_;
  uint32_t sequence_;
  std::string received_;  // and not yet taken
  bool has_answered_ = false;
};

}  // namespace snugc
