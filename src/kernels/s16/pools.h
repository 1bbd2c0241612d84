// Pools of int16, and sums and maxima of whole images.
#pragma once

#include <string>

#include "kernels/backend.h"
#include "kernels/s16/stores.h"

namespace snugc::s16 {

// What differs between instruction sets. A step takes a group of channels, and may use `value`, r12 and lr.
class PoolDialect {
 public:
  virtual ~PoolDialect() = default;

  virtual std::string name() const = 0;  // of its back end
  virtual int window_channels() const = 0;
  virtual void start_window(Routine& r, bool averages) const = 0;
  // The one at `from` + `tap`.
  virtual void take_tap(Routine& r, bool averages) const = 0;
  // To `output` + `channel`. An average finds its reciprocal in `from`. It may use `tap` too.
  virtual void store_window(Routine& r, bool averages, const Limits& limits) const = 0;

  // 0 if it has no such fold.
  virtual int fold_channels(bool averages) const = 0;
  // `instruction` is ldr or str. The totals are of 32 bits, at `results`.
  virtual void transfer_totals(Routine& r, std::string_view instruction) const = 0;
  // The one at `from`, which is aligned.
  virtual void take_pixel(Routine& r, bool averages) const = 0;
};

// None, for a layer of another kind or type.
Kernels pool_kernels(const Layer& layer, const KernelLookup& lookup, const PoolDialect& dialect);

}  // namespace snugc::s16
