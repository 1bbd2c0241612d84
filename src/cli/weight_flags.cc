#include "cli/model_flags.h"

namespace snugc {

Flags weight_flags(CompileOptions& /*options*/) { return {}; }

}  // namespace snugc
