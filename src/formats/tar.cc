#include "formats/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <memory>
#include <set>
#include <utility>

#include "base/error.h"

namespace snugc {
namespace {

class Sink : public std::streambuf {
 public:
  explicit Sink(std::function<void(const char*, int64_t)> take) : take_(std::move(take)) {}

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    take_(bytes, count);
    return count;
  }
  int_type overflow(int_type value) override {
    const char byte = traits_type::to_char_type(value);
    take_(&byte, 1);
    return 0;
  }

  std::function<void(const char*, int64_t)> take_;
};

void pour(const GeneratedFile& file, std::function<void(const char*, int64_t)> take) {
  Sink sink(std::move(take));
  std::ostream stream(&sink);
  stream.exceptions(std::ios::badbit);
  file.write(stream);
}

class Tar {
 public:
  Tar(std::ostream& out, int64_t time_seconds) : out_(out), time_seconds_(time_seconds) {
    check(archive_write_set_format_pax_restricted(archive_.get()));
    check(archive_write_open(archive_.get(), this, nullptr, write_block, nullptr));
  }

  void add(const std::string& name, const GeneratedFile* file) {
    int64_t size_bytes = 0;
    if (file != nullptr) pour(*file, [&](const char*, int64_t count) { size_bytes += count; });
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), file != nullptr ? AE_IFREG | 0644 : AE_IFDIR | 0755);
    archive_entry_set_size(entry.get(), size_bytes);
    archive_entry_set_mtime(entry.get(), time_seconds_, 0);
    archive_entry_set_uname(entry.get(), "root");
    archive_entry_set_gname(entry.get(), "root");
    check(archive_write_header(archive_.get(), entry.get()));
    if (file != nullptr)
      pour(*file, [&](const char* bytes, int64_t count) {
        check(archive_write_data(archive_.get(), bytes, count));
      });
  }

  void close() { check(archive_write_close(archive_.get())); }

 private:
  // An exception must not pass through libarchive's C.
  static la_ssize_t write_block(archive*, void* self, const void* bytes, size_t count) {
    auto& tar = *static_cast<Tar*>(self);
    try {
      if (!tar.failure_) tar.out_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
    } catch (...) {
      tar.failure_ = std::current_exception();
    }
    return static_cast<la_ssize_t>(count);
  }

  void check(int64_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status < 0) fail(Fault::internal, "libarchive failed: {}", archive_error_string(archive_.get()));
  }

  std::ostream& out_;
  int64_t time_seconds_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_write_new(), archive_write_free};
};

}  // namespace

void write_tar(std::ostream& out, const std::vector<GeneratedFile>& files, int64_t time_seconds) {
  Tar tar(out, time_seconds);
  std::set<std::string> folders;
  for (const GeneratedFile& file : files) {
    const std::string name = "./" + file.name;
    for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
      if (folders.insert(name.substr(0, slash)).second) tar.add(name.substr(0, slash + 1), nullptr);
    }
    if (!name.ends_with('/')) tar.add(name, &file);
  }
  tar.close();
}

}  // namespace snugc
