#include "visual/page.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "visual/visual.h"

namespace snugc {

std::span<const EmbeddedFile> page_files();

namespace {

std::string_view page_file(std::string_view path) {
  const auto file = std::ranges::find(page_files(), path, &EmbeddedFile::path);
  invariant(file != page_files().end(), "every file of the page is embedded");
  return file->text;
}

}  // namespace

std::string web_page(const std::vector<std::string_view>& scripts, std::string_view json) {
  std::string code;
  for (const std::string_view script : scripts) code += page_file(script);
  // Without a '<', nothing in the data can end its element or open a comment.
  std::string data;
  for (const char c : json) c == '<' ? data += "\\u003c" : data += c;
  return fmt::format(fmt::runtime(page_file("page.html")), fmt::arg("style", page_file("page.css")),
                     fmt::arg("data", data), fmt::arg("script", code));
}

std::string exploration_html(const Exploration& exploration) {
  return web_page({"elements.js", "focus.js", "table.js", "exploration.js"}, to_json(exploration));
}

std::string sweep_html(const std::string& table_json) {
  return web_page({"elements.js", "focus.js", "table.js", "sweep.js"}, table_json);
}

}  // namespace snugc
