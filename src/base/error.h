#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace snugc {

// The values are the command's exit codes.
enum class Fault { invalid = 2, unsupported = 3, does_not_fit = 4, internal = 70 };

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fault, fmt::format(message, std::forward<Args>(args)...));
}

[[noreturn]] void fail_invariant(std::string_view what);

// States something that only a bug in snugc can break. It is checked in every build.
inline void invariant(bool holds, const char* what) {
  if (!holds) fail_invariant(what);
}

}  // namespace snugc
