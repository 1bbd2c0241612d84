#include "formats/standalone.h"

#include <sstream>

#include "base/text.h"

namespace snugc {
namespace {

using Headers = std::vector<std::pair<std::string, std::string>>;  // the line that includes it, and its text

std::string inlined(std::string text, const Headers& headers) {
  // The last may include the first.
  for (auto header = headers.rbegin(); header != headers.rend(); ++header)
    text = replace_all(std::move(text), header->first, header->second);
  return text;
}

// Holds back the start of a file, which is where its includes are.
class Inliner : public std::streambuf {
 public:
  Inliner(std::ostream& out, const Headers& headers) : out_(out), headers_(headers) {}

  void release() {
    if (holds_) out_ << inlined(start_, headers_);
    holds_ = false;
  }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    constexpr size_t enough_bytes = 4096;
    if (start_.size() >= enough_bytes) release();
    holds_ ? void(start_.append(bytes, count)) : void(out_.write(bytes, count));
    return count;
  }
  int_type overflow(int_type value) override {
    const char byte = traits_type::to_char_type(value);
    holds_ ? start_.push_back(byte) : void(out_.put(byte));
    return traits_type::not_eof(value);
  }

  std::ostream& out_;
  const Headers& headers_;
  std::string start_;
  bool holds_ = true;
};

}  // namespace

// A statement for each routine would let a compiler reorder them, so it is one long string.
std::string assembly_in_c(const std::string& assembly) {
  std::istringstream lines(assembly);
  std::string head, body;
  std::getline(lines, head);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#') || body.ends_with("\\\n")) {
      append(body, "{}\n", line);
    } else if (!line.empty()) {
      append(body, "    \"{}\\n\"\n", replace_all(replace_all(line, "\\", "\\\\"), "\"", "\\\""));
    }
  }
  return fmt::format(
      "{}\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n__asm__(\n    \".pushsection "
      ".text\\n\"\n{}    \".popsection\\n\");\n",
      head, body);
}

std::vector<GeneratedFile> standalone_sources(const std::vector<GeneratedFile>& files) {
  const auto headers = std::make_shared<Headers>();
  for (const GeneratedFile& file : files) {
    if (!file.name.ends_with(".h")) continue;
    const auto place = file.name.ends_with("_kernels.h") ? headers->end() : headers->begin();
    headers->insert(place, {fmt::format("\n#include \"{}\"\n", file.name), "\n" + text_of(file)});
  }
  std::vector<GeneratedFile> sources;
  for (const GeneratedFile& file : files) {
    if (file.name.ends_with("_assembly.S"))
      sources.push_back(text_file(file.name, assembly_in_c(text_of(file))));
    if (!file.name.ends_with(".c")) continue;
    sources.push_back({file.name, [file, headers](std::ostream& out) {
                         Inliner inliner(out, *headers);
                         std::ostream stream(&inliner);
                         stream.exceptions(std::ios::badbit);
                         file.write(stream);
                         inliner.release();
                       }});
  }
  return sources;
}

}  // namespace snugc
