#include "kernels/runtime.h"

#include <map>

#include "base/embedded.h"
#include "base/error.h"

namespace snugc {

std::span<const EmbeddedFile> runtime_files();

namespace {

using Sources = std::map<std::string, std::shared_ptr<Source>, std::less<>>;

std::shared_ptr<Source> entry_for(Sources& sources, std::string_view path) {
  const std::string name(path.substr(0, path.rfind('.')));
  std::shared_ptr<Source>& source = sources[name];
  if (!source) source = std::make_shared<Source>(Source{.name = name});
  return source;
}

// The files are joined into one, so the lines that tie them together are dropped.
void add_file(Sources& sources, const EmbeddedFile& file) {
  constexpr std::string_view include = "#include \"";
  const std::shared_ptr<Source> source = entry_for(sources, file.path);
  std::string& text = file.path.ends_with("_interface.h") ? source->interface : file.path.ends_with(".h")   ? source->declarations
                      : file.path.ends_with(".c") ? source->definitions
                                                  : source->assembly;
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    source->calls_libm |= line == "#include <math.h>";
    if (line.starts_with(include)) {
      const SourceRef needed =
          entry_for(sources, line.substr(include.size(), line.rfind('"') - include.size()));
      if (needed != source) source->needs.push_back(needed);
    } else if (line != "#pragma once" && !(line.empty() && (text.empty() || text.ends_with("\n\n")))) {
      text.append(line).push_back('\n');
    }
  }
}

}  // namespace

SourceRef runtime_source(std::string_view name) {
  static const Sources sources = [] {
    Sources all;
    for (const EmbeddedFile& file : runtime_files()) add_file(all, file);
    return all;
  }();
  const auto found = sources.find(name);
  invariant(found != sources.end(), "a runtime source exists");
  return found->second;
}

}  // namespace snugc
