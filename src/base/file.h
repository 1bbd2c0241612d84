#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/interrupt.h"

namespace snugc {

// Bytes that stay valid for as long as any copy of `owner` exists.
struct SharedBytes {
  std::span<const uint8_t> bytes;
  std::shared_ptr<const void> owner;
};

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// What a file was when it was opened.
struct FileStamp {
  std::filesystem::path path;
  uint64_t inode = 0;
  int64_t size_bytes = 0;
  int64_t changed_nanoseconds = 0;
  bool is_mapped = false;  // its bytes are read as they are needed
};
using FileStamps = std::vector<FileStamp>;

// Each of these reports a failure as Fault::invalid, with the path and the cause. A file of up to
// `most_copied_bytes` is read whole, and a larger one is mapped. Its stamp is added to `read`.
SharedBytes map_file(const std::filesystem::path& path, FileStamps* read = nullptr,
                     int64_t most_copied_bytes = 16 << 20);
std::string read_file(const std::filesystem::path& path);
// Up to the first `bytes`. Empty if it cannot be read.
std::string read_start(const std::filesystem::path& path, int64_t bytes);

// Writes beside the file and renames, so a failure leaves an earlier one as it was. It writes through a link,
// and straight into a pipe or a device.
void write_file(const std::filesystem::path& path, std::string_view content);
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// Throws Fault::invalid if a mapped file has been written since. What was read from it may then be of either
// version, or zeros.
void check_unchanged(const FileStamps& files);
bool is_among(const FileStamps& files, const std::filesystem::path& path);

// Reads without letting the pages of a mapped file pile up in memory.
void copy_bytes(const SharedBytes& source, int64_t offset_bytes, std::span<uint8_t> out);
// For whoever reads a mapped file directly. Once enough pages have been used, all are given back.
void note_mapped_use(const void* start, int64_t bytes = 1);

// A new, empty directory that is removed, with its content, at the end of the scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();  // in $TMPDIR or /tmp
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A directory that no other snugc writes in until the end of the scope, which may mean a wait. If it had to
// be made, and stays empty, it is removed again.
class OutputDirectory {
 public:
  explicit OutputDirectory(std::filesystem::path path);
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;
  ~OutputDirectory();

  // An empty directory within it, for files that are then renamed into place.
  std::filesystem::path drafts() const { return path_ / ".snugc-drafts"; }

 private:
  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_;  // the innermost first
  std::shared_ptr<const void> lock_;
  std::unique_ptr<DeferredInterrupts> deferred_;
};

}  // namespace snugc
