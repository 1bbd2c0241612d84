#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

[[noreturn]] void fail_file(std::string_view verb, const std::filesystem::path& path,
                            std::string_view cause) {
  fail(Fault::invalid, "cannot {} {}: {}", verb, printable(path.string()), cause);
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

constexpr int64_t window_bytes = 2 << 20;  // the most that Linux maps for one fault
constexpr int64_t most_resident_bytes = 8 << 20;
// In a large file, a longer read is quicker as a system call than as page faults.
constexpr size_t least_unmapped_read_bytes = 256;

struct LiveMappings {
  std::mutex mutex;
  std::map<void*, size_t> sizes;
};

LiveMappings& live_mappings() {
  static auto* const mappings = new LiveMappings;  // never freed: a mapping may outlive any static
  return *mappings;
}

// The deleter of a mapping, through which its owner can be asked about it.
struct Mapping {
  size_t size = 0;
  std::shared_ptr<const Descriptor> file;  // only a large file stays open

  void operator()(void* start) const {
    const std::scoped_lock lock(live_mappings().mutex);
    live_mappings().sizes.erase(start);
    munmap(start, size);
  }
};

std::filesystem::path temporary_parent() {
  std::error_code error;
  std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error)
    fail(Fault::invalid, "there is no place for temporary files; check $TMPDIR: {}", error.message());
  return parent;
}

}  // namespace

SharedBytes map_file(const std::filesystem::path& path) {
  Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail_file("read", path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) fail_file("read", path, "it is a directory");
  if (!S_ISREG(status.st_mode)) fail_file("read", path, "it is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) fail_file("read", path, std::strerror(errno));
  Mapping mapping{size};
  if (status.st_size > most_resident_bytes)
    mapping.file.reset(new Descriptor{std::exchange(file.number, -1)});
  SharedBytes shared{{static_cast<const uint8_t*>(start), size}, std::shared_ptr<void>(start, mapping)};
  const std::scoped_lock lock(live_mappings().mutex);
  live_mappings().sizes[start] = size;
  return shared;
}

void note_mapped_use(const void* start, int64_t bytes) {
  thread_local std::set<uintptr_t> windows;
  const auto address = reinterpret_cast<uintptr_t>(start);
  for (uintptr_t window = address / window_bytes; window * window_bytes < address + bytes; ++window)
    windows.insert(window);
  if (std::ssize(windows) * window_bytes <= most_resident_bytes + window_bytes) return;
  windows.clear();
  const std::scoped_lock lock(live_mappings().mutex);
  for (const auto& [first, size] : live_mappings().sizes) madvise(first, size, MADV_DONTNEED);
}

void copy_bytes(const SharedBytes& source, int64_t offset_bytes, std::span<uint8_t> out) {
  const uint8_t* first = source.bytes.data() + offset_bytes;
  const auto* mapping = std::get_deleter<Mapping>(source.owner);
  if (mapping == nullptr || !mapping->file || out.size() < least_unmapped_read_bytes) {
    std::memcpy(out.data(), first, out.size());
    if (mapping != nullptr) note_mapped_use(first, std::ssize(out));
    return;
  }
  for (off_t position = first - static_cast<const uint8_t*>(source.owner.get()); !out.empty();) {
    const ssize_t count = pread(mapping->file->number, out.data(), out.size(), position);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      fail(Fault::invalid, "cannot read the model: {}",
           count < 0 ? std::strerror(errno) : "its file has shrunk");
    out = out.subspan(count);
    position += count;
  }
}

std::string read_file(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return {file.bytes.begin(), file.bytes.end()};
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  const std::filesystem::path draft = fmt::format("{}.{}.tmp", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  try {
    write(file);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  file.close();
  if (!file || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail_file("write", path, std::strerror(cause));
  }
}

std::filesystem::path nearest_existing_directory(const std::filesystem::path& directory) {
  std::filesystem::path existing = std::filesystem::absolute(directory);
  while (!std::filesystem::exists(existing)) existing = existing.parent_path();
  if (!std::filesystem::is_directory(existing)) {
    fail(Fault::invalid, "cannot write in {}: {} is not a directory", printable(directory.string()),
         printable(existing.string()));
  }
  return existing;
}

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(temporary_parent()) {}

TemporaryDirectory::TemporaryDirectory(const std::filesystem::path& parent) {
  std::string name = (parent / ".snugc-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail_file("write in", parent, std::strerror(errno));
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace snugc
