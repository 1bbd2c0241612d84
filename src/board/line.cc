#include "board/line.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

using Clock = SerialPort::Clock;

constexpr double usual_timeout_seconds = 10;

Clock::time_point after(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

// The agent may still hold its last reply to an earlier snugc, so the numbers start anywhere.
Line::Line(SerialOptions options)
    : options_(std::move(options)),
      port_(options_.device, options_.baud),
      sequence_(std::random_device()()) {}

// Passes over damaged frames, replies to repeats, and whatever else the firmware prints.
std::optional<Frame> Line::take_reply() {
  for (size_t end = 0; (end = received_.find(LINE_FLAG)) != std::string::npos;) {
    std::optional<Frame> frame = unframed(std::string_view(received_).substr(0, end));
    received_.erase(0, end + 1);
    if (frame && frame->head.sequence == sequence_ && frame->head.kind >= LINE_MORE) return frame;
  }
  if (received_.size() > most_frame_bytes) received_.clear();
  return std::nullopt;
}

Frame Line::reply_to(uint8_t kind, const Bytes& body, double work_seconds) {
  constexpr double bits_per_byte = 10, adapter_seconds = 0.04, longest_wait_seconds = 1;
  const std::string request = framed({{.sequence = ++sequence_, .kind = kind}, body});
  const double timeout_seconds = options_.timeout_seconds.value_or(usual_timeout_seconds + work_seconds);
  const double line_seconds =
      static_cast<double>(request.size() + most_frame_bytes) * bits_per_byte / options_.baud;
  const Clock::time_point deadline = after(timeout_seconds);
  int64_t heard_bytes = 0;
  // A request that is lost looks like one that takes long, so each wait is longer than the last.
  for (double wait_seconds = adapter_seconds;;
       wait_seconds = std::min(1.5 * wait_seconds, longest_wait_seconds)) {
    port_.write(request, deadline);
    const Clock::time_point repeat = std::min(after(line_seconds + wait_seconds), deadline);
    do {
      const std::string bytes = port_.read(repeat);
      heard_bytes += std::ssize(bytes);
      received_ += bytes;
      if (std::optional<Frame> reply = take_reply()) {
        has_answered_ = true;
        return std::move(*reply);
      }
    } while (Clock::now() < repeat);
    if (repeat == deadline) break;
  }
  const std::string device = printable(options_.device);
  if (has_answered_) {
    fail(Fault::invalid,
         "the board on {} stopped answering for {:.3g} s; it may have faulted, or need a longer --timeout",
         device, timeout_seconds);
  }
  fail(Fault::invalid, "no agent answered on {} within {:.3g} s; {}", device, timeout_seconds,
       heard_bytes > 0
           ? fmt::format("{} other bytes came, so check that --baud {} is the firmware's rate, and that it "
                         "calls net_serve()",
                         with_commas(heard_bytes), options_.baud)
           : "check that the firmware calls net_serve(), which `snugc compile --self-test` writes");
}

Bytes Line::results_of(const Command& command, Progress* progress) {
  Bytes results;
  for (Frame reply = reply_to(command.kind, command.body, command.work_seconds);;) {
    const line_head& head = reply.head;
    if (head.kind == LINE_LOST)
      fail(Fault::invalid, "the board on {} was reset during the run, or another program talks to it",
           printable(device()));
    results.insert(results.end(), reply.body.begin(), reply.body.end());
    const bool asks_within =
        head.bytes == 0 || (head.input < command.inputs.size() &&
                            size_t{head.offset} + head.bytes <= command.inputs[head.input].size());
    if (!asks_within || std::ssize(results) > command.most_result_bytes)
      fail(Fault::invalid, "the replies on {} make no sense; the board's memory may be damaged",
           printable(device()));
    if (progress != nullptr) progress->advance(std::ssize(reply.body) + head.bytes);
    if (head.kind == LINE_DONE) return results;
    Bytes piece;
    if (head.bytes > 0) {
      const auto first = command.inputs[head.input].begin() + head.offset;
      piece.assign(first, first + head.bytes);
    }
    reply = reply_to(LINE_NEXT, piece, command.work_seconds);
  }
}

}  // namespace snugc
