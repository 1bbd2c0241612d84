#include "graph/missing.h"

#include "base/error.h"

namespace snugc {
namespace {

constexpr const char* description = "missing";

}  // namespace

Constant missing_constant(int64_t size_bytes, std::string message) {
  return {description, size_bytes, [message = std::move(message)](int64_t, std::span<uint8_t>) {
            fail(Fault::invalid, "{}", message);
          }};
}

bool is_missing(const Constant& constant) {
  return constant.description().find(description) != std::string::npos;
}

}  // namespace snugc
