// What repeats in a schedule is listed once. In its steady state, a cascade takes the same steps for later
// and later rows, and its bands may go round the same few places.
#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace snugc {

// Of a step and its band, roughly.
constexpr int64_t step_table_bytes = 8;

// Sets the periods of the steps, and of each value's bands, in a plan that has its offsets.
Plan with_periods(const Program& program, Plan plan);

// How many offsets a table of the bands needs. It is 0 if all rows lie back to back.
int64_t listed_bands(const Storage& storage, int64_t row_bytes);

// About those of the tables of steps and of bands, which are all that grows with the number of rows.
int64_t row_table_bytes(const Program& program, const Plan& plan);

}  // namespace snugc
