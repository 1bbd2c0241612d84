#include "board/serial_port.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/serial_port.hpp>
#include <boost/asio/write.hpp>

#include "base/error.h"
#include "base/text.h"

namespace snugc {

namespace asio = boost::asio;

struct SerialPort::State {
  std::string name;
  asio::io_context context;
  asio::serial_port port{context};

  // Starts a transfer, and returns its bytes once it has ended or been cut off.
  template <typename Start>
  size_t transfer(Clock::time_point deadline, Start start) {
    boost::system::error_code error;
    size_t count = 0;
    start([&](const boost::system::error_code& result, size_t bytes) { error = result, count = bytes; });
    context.restart();
    context.run_until(deadline);
    // A write of several pieces may be between two of them, where there is nothing to cancel.
    for (boost::system::error_code ignored; !context.stopped();
         context.run_for(std::chrono::milliseconds(10)))
      std::ignore = port.cancel(ignored);
    if (error && error != asio::error::operation_aborted)
      fail(Fault::invalid, "lost the port {}: {}", name, error.message());
    return count;
  }
};

SerialPort::SerialPort(const std::string& device, unsigned baud) : state_(std::make_unique<State>()) {
  using Port = asio::serial_port;
  state_->name = printable(device);
  boost::system::error_code error;
  if (state_->port.open(device, error)) {
    fail(Fault::invalid, "cannot open {} as a serial port: {}{}", state_->name, error.message(),
         error == asio::error::access_denied
             ? "; another program may hold it, or you may need to join its group"
             : "");
  }
  const auto set = [&](const auto& option) {
    if (state_->port.set_option(option, error))
      fail(Fault::invalid, "cannot set {} to {} baud, 8N1: {}", state_->name, baud, error.message());
  };
  set(Port::baud_rate(baud));
  set(Port::character_size(8));
  set(Port::parity(Port::parity::none));
  set(Port::stop_bits(Port::stop_bits::one));
  set(Port::flow_control(Port::flow_control::none));
}

SerialPort::~SerialPort() = default;

void SerialPort::write(std::string_view bytes, Clock::time_point deadline) {
  state_->transfer(deadline, [&](auto done) { asio::async_write(state_->port, asio::buffer(bytes), done); });
}

std::string SerialPort::read(Clock::time_point deadline) {
  std::string bytes(1024, '\0');
  bytes.resize(state_->transfer(deadline,
                                [&](auto done) { state_->port.async_read_some(asio::buffer(bytes), done); }));
  return bytes;
}

}  // namespace snugc
