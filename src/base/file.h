#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace snugc {

// Bytes that stay valid for as long as any copy of `owner` exists.
struct SharedBytes {
  std::span<const uint8_t> bytes;
  std::shared_ptr<const void> owner;
};

// Each of these reports a failure as Fault::invalid, with the path and the cause.
SharedBytes map_file(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path);
// Writes beside `path` and renames, so a failure leaves an earlier file as it was.
void write_file(const std::filesystem::path& path, std::string_view content);

// A new, empty directory that is removed, with its content, at the end of the scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();  // in $TMPDIR or /tmp
  explicit TemporaryDirectory(const std::filesystem::path& parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace snugc
