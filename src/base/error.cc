#include "base/error.h"

namespace snugc {

void fail_invariant(std::string_view what) {
  fail(Fault::internal, "a bug in snugc: expected that {}", what);
}

}  // namespace snugc
