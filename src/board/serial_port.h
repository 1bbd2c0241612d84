// A serial port, with 8 bits, no parity and no flow control. A failure throws Fault::invalid.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

namespace snugc {

class SerialPort {
 public:
  using Clock = std::chrono::steady_clock;

  SerialPort(const std::string& device, unsigned baud);
  SerialPort(const SerialPort&) = delete;
  SerialPort& operator=(const SerialPort&) = delete;
  ~SerialPort();

  // What has not left by the deadline is dropped.
  void write(std::string_view bytes, Clock::time_point deadline);
  // Returns as soon as there is anything, and nothing at the deadline.
  std::string read(Clock::time_point deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace snugc
