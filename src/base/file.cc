#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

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

std::filesystem::path temporary_parent() {
  std::error_code error;
  std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error)
    fail(Fault::invalid, "there is no place for temporary files; check $TMPDIR: {}", error.message());
  return parent;
}

}  // namespace

SharedBytes map_file(const std::filesystem::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail_file("read", path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) fail_file("read", path, "it is a directory");
  if (!S_ISREG(status.st_mode)) fail_file("read", path, "it is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) fail_file("read", path, std::strerror(errno));
  return {{static_cast<const uint8_t*>(start), size},
          std::shared_ptr<void>(start, [size](void* mapping) { munmap(mapping, size); })};
}

std::string read_file(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return {file.bytes.begin(), file.bytes.end()};
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = fmt::format("{}.{}.tmp", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  if (!file || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail_file("write", path, std::strerror(cause));
  }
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
