#include "kernels/helium/routine.h"

namespace snugc::helium {

SourceRef finished(Routine& routine, std::string_view header) {
  routine.name_by_content();
  return routine.source({"helium/cpu", header});
}

Parameter slices_parameter(const Slices& slices) {
  return Fields{{"count", slices.count},
                {"input_bytes", slices.input_bytes},
                {"output_bytes", slices.output_bytes},
                {"weight_bytes", slices.weight_bytes}};
}

}  // namespace snugc::helium
