// Each reader that snugc has, with as much of what follows it as is quick. Any input may be refused with an
// Error; nothing else may be thrown, and never Fault::internal.
#pragma once

#include <ostream>
#include <span>
#include <string_view>

namespace snugc {

struct Reader {
  std::string_view name;
  void (*read)(std::string_view input);
};

inline std::ostream& operator<<(std::ostream& out, const Reader& reader) { return out << reader.name; }

std::span<const Reader> all_readers();

// Returns whether the input was accepted.
bool feed(const Reader& reader, std::string_view input);

}  // namespace snugc
