#pragma once

#include <filesystem>
#include <string>

namespace snugc {

struct Toolchain {
  std::string target;  // "portable" runs on this machine under AddressSanitizer, and the others under QEMU
  bool uses_clang = false;
  std::string optimization = "-O2";
  bool uses_avx2 = false;
  bool checks_alignment = true;  // which adds instructions
  bool inlines_assembly = false;
  bool poses_as_iar = false;  // clang, with IAR's macros in place of GNU's
};

// Builds the sources in `directory` with the bench, runs them, and returns all that they print.
std::string build_and_run(const std::filesystem::path& directory, const Toolchain& toolchain);

}  // namespace snugc
