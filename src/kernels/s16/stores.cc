#include "kernels/s16/stores.h"

namespace snugc::s16 {

void write_limits(Routine& r, const Limits& limits, std::string_view value, std::string_view spare,
                  bool is_halved, int bits) {
  const int32_t top = (1 << (bits - 1)) - 1;
  if (limits.zero_point != 0) {
    if (!is_halved) r.op("ssat {0}, #18, {0}", value);
    r.add_constant(value, value, limits.zero_point);
  }
  limits.min == 0 ? r.op("usat {0}, #{1}, {0}", value, bits - 1) : r.op("ssat {0}, #{1}, {0}", value, bits);
  const auto limit = [&](const char* beyond, int32_t bound) {
    r.set_constant(spare, bound);
    r.op("cmp {}, {}", value, spare);
    r.op("it {}", beyond);
    r.op("mov{} {}, {}", beyond, value, spare);
  };
  if (limits.min != 0 && limits.min > -top - 1) limit("lt", limits.min);
  if (limits.max < top) limit("gt", limits.max);
}

void write_store(Routine& r, std::string_view value, int64_t offset_bytes, std::string_view spare) {
  if (offset_bytes < 4096) return r.op("strh {}, [output, #{}]", value, offset_bytes);
  r.set_constant(spare, offset_bytes);
  r.op("strh {}, [output, {}]", value, spare);
}

}  // namespace snugc::s16
