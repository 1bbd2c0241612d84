#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace snugc {

// A bar on standard error, if that is a terminal and the work lasts long enough to notice. It is erased
// at the end of the scope. Of several at once, only the first shows. Any thread may advance it.
class Progress {
 public:
  Progress(std::string label, int64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(int64_t amount = 1);

 private:
  std::string label_;
  int64_t total_;
  bool owns_terminal_;
  std::atomic<int64_t> done_ = 0;
  std::mutex drawing_;  // guards what follows
  std::chrono::steady_clock::time_point next_drawing_;
  bool drawn_ = false;
};

}  // namespace snugc
