#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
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

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Each of these reports a failure as Fault::invalid, with the path and the cause.
SharedBytes map_file(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path);
// Writes beside `path` and renames, so a failure leaves an earlier file as it was.
void write_file(const std::filesystem::path& path, std::string_view content);
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// Reads without letting the pages of a mapped file pile up in memory.
void copy_bytes(const SharedBytes& source, int64_t offset_bytes, std::span<uint8_t> out);
// For whoever reads a mapped file directly. Once enough pages have been used, all are given back.
void note_mapped_use(const void* start, int64_t bytes = 1);

// The directory itself, or the nearest above it. Drafts made there can be renamed into it once it exists.
std::filesystem::path nearest_existing_directory(const std::filesystem::path& directory);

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
