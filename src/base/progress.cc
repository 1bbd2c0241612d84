#include "base/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/os.h"

namespace snugc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int bar_columns = 30;
constexpr const char* erase_line = "\r\x1b[K";

std::atomic<bool>& terminal_is_taken() {
  static std::atomic<bool> taken = false;
  return taken;
}

bool has_terminal() {
  const char* kind = std::getenv("TERM");
  return os::is_terminal(stderr) && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

Progress::Progress(std::string label, int64_t total)
    : label_(std::move(label)),
      total_(std::max<int64_t>(total, 1)),
      owns_terminal_(has_terminal() && !terminal_is_taken().exchange(true)),
      next_drawing_(Clock::now() + 300ms) {}

Progress::~Progress() {
  if (drawn_) std::fputs(erase_line, stderr);
  if (owns_terminal_) terminal_is_taken() = false;
}

void Progress::advance(int64_t amount) {
  if (!owns_terminal_) return;
  done_ += amount;
  const std::unique_lock lock(drawing_, std::try_to_lock);
  if (!lock || Clock::now() < next_drawing_) return;
  next_drawing_ = Clock::now() + 100ms;
  drawn_ = true;
  const double share = std::clamp(static_cast<double>(done_) / static_cast<double>(total_), 0.0, 1.0);
  const std::string line =
      fmt::format("{} [{:<{}}] {:3.0f}%", label_, std::string(static_cast<size_t>(share * bar_columns), '#'),
                  bar_columns, 100 * share);
  // A line that wrapped could not be erased.
  std::fputs((erase_line + line.substr(0, os::terminal_columns(stderr).value_or(80) - 1)).c_str(), stderr);
}

}  // namespace snugc
