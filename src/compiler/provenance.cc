#include "compiler/provenance.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>

#include "base/file.h"
#include "base/text.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

constexpr int64_t start_bytes = 1 << 20;  // holds an archive's metadata, and a plan for TFLM
constexpr size_t weights_header_bytes = 44;
constexpr std::string_view checksum_label = "Checksum, to tell edits: ";
constexpr size_t checksum_digits = 16;

bool has_mark(std::string_view first_line) {
  return first_line.substr(0, generated_mark.size() + 8).find(generated_mark) != std::string_view::npos;
}

class Hasher {
 public:
  Hasher() { XXH3_64bits_reset(&state_); }
  void add(std::string_view bytes) { XXH3_64bits_update(&state_, bytes.data(), bytes.size()); }
  std::string text() const { return fmt::format("{:016x}", XXH3_64bits_digest(&state_)); }

 private:
  XXH3_state_t state_{};
};

// Git may have changed the ends of a text's lines.
std::string hash_of_rest(std::istream& in, bool is_text) {
  Hasher hasher;
  for (std::string piece(1 << 16, '\0'); in.read(piece.data(), std::ssize(piece)).gcount() > 0;) {
    const auto end = piece.begin() + in.gcount();
    hasher.add({piece.begin(), is_text ? std::remove(piece.begin(), end, '\r') : end});
  }
  return hasher.text();
}

// Passes a file on. After the first line of a source it leaves room for a checksum of the rest.
class Checksummer : public std::streambuf {
 public:
  explicit Checksummer(std::ostream& out) : out_(out) {}

  bool finish() {
    if (checksum_at_ > 0) out_.seekp(checksum_at_) << hasher_.text();
    return checksum_at_ > 0;
  }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    std::string_view text(bytes, count);
    if (std::exchange(is_first_, false) && has_mark(text)) {
      const bool is_c = text.starts_with("/*");
      const size_t line_bytes = text.find('\n') + 1;
      out_ << text.substr(0, line_bytes) << (is_c ? "/* " : "# ") << checksum_label;
      checksum_at_ = out_.tellp();
      out_ << std::string(checksum_digits, '0') << (is_c ? " */\n" : "\n");
      text.remove_prefix(line_bytes);
    }
    if (checksum_at_ > 0) hasher_.add(text);
    out_ << text;
    return count;
  }
  int_type overflow(int_type value) override {
    const char byte = traits_type::to_char_type(value);
    xsputn(&byte, 1);
    return traits_type::not_eof(value);
  }
  pos_type seekpos(pos_type position, std::ios::openmode /*which*/) override {
    return out_.seekp(position).tellp();
  }

  std::ostream& out_;
  Hasher hasher_;
  std::streamoff checksum_at_ = 0;
  bool is_first_ = true;
};

// Release 0.1 wrote no checksum.
bool is_intact_source(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  std::string line;
  std::getline(std::getline(in, line), line);
  const size_t label = line.find(checksum_label);
  return label == std::string::npos ||
         line.substr(label + checksum_label.size(), checksum_digits) == hash_of_rest(in, true);
}

// Nor any hash, so its data files are known by what only snugc puts in them.
bool looks_generated(const fs::path& name, std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != std::string_view::npos; };
  const fs::path kind = name.extension();
  if (kind == ".weights") return start.starts_with("SNUGCWTS");
  if (kind == ".tar") return has(generated_mark);
  if (kind == ".params") return start.starts_with("\xb7\x9c\x04\x05\x4f\x8d\xe5\xf7");
  if (kind == ".json") return has("\"arg_nodes\"") || has("\"generator\": \"snugc\"");
  // The plan comes before the whole of the original file.
  const size_t original = start.find("TFL3", 8);
  return kind == ".tflite" && original != std::string_view::npos &&
         start.find("OfflineMemoryAllocation") < original;
}

}  // namespace

bool write_with_checksum(const GeneratedFile& file, std::ostream& out) {
  Checksummer checksummer(out);
  std::ostream stream(&checksummer);
  stream.exceptions(std::ios::badbit | std::ios::failbit);
  file.write(stream);
  return checksummer.finish();
}

std::string data_hash(const fs::path& path, const fs::path& name) {
  // A weights file may be huge, and its header holds a checksum of the rest.
  if (name.extension() == ".weights") {
    Hasher hasher;
    hasher.add(read_start(path, weights_header_bytes));
    return hasher.text();
  }
  std::ifstream in(path, std::ios::binary);
  return hash_of_rest(in, name.extension() == ".json");
}

Provenance provenance_of(const fs::path& directory, const std::string& name, const Listing& listing) {
  const fs::path path = directory / name;
  if (!fs::is_regular_file(fs::symlink_status(path))) return Provenance::foreign;
  const std::string start = read_start(path, start_bytes);
  if (has_mark(start)) return is_intact_source(path) ? Provenance::generated : Provenance::edited;
  if (const auto hash = listing.hashes.find(name); hash != listing.hashes.end())
    return data_hash(path, name) == hash->second ? Provenance::generated : Provenance::edited;
  const bool is_listed = std::ranges::count(listing.files, name) > 0;
  return is_listed && looks_generated(name, start) ? Provenance::generated : Provenance::foreign;
}

}  // namespace snugc
