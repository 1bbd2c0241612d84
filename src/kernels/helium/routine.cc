#include "kernels/helium/routine.h"

#include <cmath>

namespace snugc::helium {

Work scaled(double count, const Work& work) {
  return work.with({}, [count](int64_t x, int64_t /*none*/) -> int64_t {
    return std::llround(count * static_cast<double>(x));
  });
}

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
