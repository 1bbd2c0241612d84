#include "formats/tar.h"

#include <numeric>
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

// In octal, and then `end`. A number too large for that is binary, behind a set bit.
std::string number_field(int64_t number, int digits, std::string_view end) {
  if (number >> 3 * digits == 0) return fmt::format("{:0{}o}{}", number, digits, end);
  std::string field(digits + end.size(), '\0');
  for (size_t at = field.size(); number != 0; number >>= 8) field[--at] = static_cast<char>(number);
  field[0] = '\x80';
  return field;
}

// POSIX's ustar format. The libraries for it bring compressors, and none comes prebuilt for MinGW.
class Tar {
 public:
  Tar(std::ostream& out, int64_t time_seconds) : out_(out), time_seconds_(time_seconds) {}

  void add(const std::string& name, const GeneratedFile* file) {
    int64_t size_bytes = 0;
    if (file != nullptr) pour(*file, [&](const char*, int64_t count) { size_bytes += count; });
    write(header(name, file != nullptr, size_bytes));
    if (file != nullptr) pour(*file, [&](const char* bytes, size_t count) { write({bytes, count}); });
    pad_to(block_bytes);
  }

  void close() {
    write(std::string(2 * block_bytes, '\0'));
    pad_to(20 * block_bytes);
  }

 private:
  static constexpr size_t block_bytes = 512;

  std::string header(const std::string& path, bool is_file, int64_t size_bytes) const {
    constexpr size_t most_path_bytes = 100, checksum_at = 148;
    invariant(path.size() <= most_path_bytes, "a member's path fits its header");
    const std::string zero = number_field(0, 6, " ");
    const std::pair<size_t, std::string> fields[] = {{0, path},
                                                     {100, number_field(is_file ? 0644 : 0755, 6, " ")},
                                                     {108, zero},  // the owner, and the group
                                                     {116, zero},
                                                     {124, number_field(size_bytes, 11, " ")},
                                                     {136, number_field(time_seconds_, 11, " ")},
                                                     {checksum_at, std::string(8, ' ')},
                                                     {156, is_file ? "0" : "5"},
                                                     {257, "ustar"},
                                                     {263, "00"},
                                                     {265, "root"},
                                                     {297, "root"},
                                                     {329, zero},  // a device's two numbers
                                                     {337, zero}};
    std::string block(block_bytes, '\0');
    for (const auto& [at, text] : fields) block.replace(at, text.size(), text);
    const int checksum =
        std::accumulate(block.begin(), block.end(), 0, [](int sum, uint8_t byte) { return sum + byte; });
    return block.replace(checksum_at, 7, number_field(checksum, 6, {"\0", 1}));
  }

  void write(std::string_view bytes) {
    out_ << bytes;
    written_bytes_ += bytes.size();
  }

  void pad_to(size_t bytes) { write(std::string((bytes - written_bytes_ % bytes) % bytes, '\0')); }

  std::ostream& out_;
  int64_t time_seconds_;
  size_t written_bytes_ = 0;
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
