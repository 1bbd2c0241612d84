#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace snugc {

// Text as an editor saved it, as UTF-8 with no byte-order mark and with \n for each line's end. It may be
// UTF-16 in either byte order. Throws Fault::invalid if it is not text.
std::string plain_text(std::string_view saved);

// Puts a file's name before whatever `read` complains of.
template <typename Read>
auto naming(const std::string& name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", printable(name), error.what());
  }
}

template <typename Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse) {
  const SharedBytes file = map_file(path);
  return naming(path.string(), [&] { return parse(as_text(file.bytes)); });
}

}  // namespace snugc
