#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "explore/explore.h"

namespace snugc {
namespace {

using Names = std::array<std::string_view, 3>;
constexpr Names objective_names = {"latency", "energy", "edp"};
constexpr Names locality_names = {"off", "layers", "cascades"};

int position_of(std::string_view name, const Names& names, std::string_view what) {
  const auto* found = std::ranges::find_if(names, [&](std::string_view known) {
    return to_upper(std::string(known)) == to_upper(std::string(name));
  });
  if (found == names.end())
    fail(Fault::invalid, "the {} is one of {}, not '{}'", what, join(names, ", "), printable(name));
  return static_cast<int>(found - names.begin());
}

}  // namespace

std::string_view name_of(Objective objective) { return objective_names.at(static_cast<size_t>(objective)); }
std::string_view name_of(Locality locality) { return locality_names.at(static_cast<size_t>(locality)); }

Objective parse_objective(std::string_view name) {
  return static_cast<Objective>(position_of(name, objective_names, "objective"));
}

Locality parse_locality(std::string_view name) {
  return static_cast<Locality>(position_of(name, locality_names, "locality"));
}

HardwareOverride parse_override(std::string_view argument) {
  const size_t equals = argument.rfind('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == argument.size())
    fail(Fault::invalid, "expected NAME=VALUE, as in sram.size=256KiB, not '{}'", printable(argument));
  return {std::string(argument.substr(0, equals)), std::string(argument.substr(equals + 1))};
}

}  // namespace snugc
