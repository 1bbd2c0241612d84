#pragma once

#include <span>
#include <string_view>

namespace snugc {

// A file built into the program by snugc_embed().
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

}  // namespace snugc
