#pragma once

#include <string>
#include <string_view>

#include "base/saved_text.h"
#include "target/yaml.h"

namespace snugc {

// The text of a YAML or .ini file. One that was copied from a web page has no-break spaces.
inline std::string settings_text(std::string_view saved) {
  if (std::ssize(saved) > most_yaml_bytes)
    fail(Fault::invalid, "it is larger than the limit of {} bytes", with_commas(most_yaml_bytes));
  return replace_all(plain_text(saved), "\xc2\xa0", " ");
}

}  // namespace snugc
