#include "base/text.h"
#include "cli/command.h"
#include "import/catalog.h"
#include "report/table.h"

namespace snugc {
namespace {

struct Arguments {
  std::string format;  // empty for all
  bool markdown = false;
};

int execute(const Arguments& arguments) {
  std::string text;
  for (const auto& [format, title] : {std::pair("tflite", "TFLite"), std::pair("onnx", "ONNX")}) {
    if (!arguments.format.empty() && arguments.format != format) continue;
    std::vector<std::vector<std::string>> rows = {{"operator", "types", "notes"}};
    if (arguments.markdown) rows.push_back({"---", "---", "---"});
    for (const SupportedOperator& op : supported_operators()) {
      if (op.format != format) continue;
      rows.push_back(
          {fmt::format(fmt::runtime(arguments.markdown ? "`{}`" : "{}"), op.name), std::string(op.types),
           arguments.markdown ? std::string(op.note) : replace_all(std::string(op.note), "`", "")});
    }
    append(text, "{}{}{}\n", text.empty() ? "" : "\n", arguments.markdown ? "## " : "", title);
    if (!arguments.markdown) {
      text += aligned_table("lll", rows);
      continue;
    }
    text += "\n";
    for (const std::vector<std::string>& row : rows) append(text, "| {} |\n", join(row, " | "));
  }
  fmt::print("{}", text);
  return 0;
}

}  // namespace

Command ops_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      "ops",
      "List the supported operators and their types",
      {{"--format", "NAME", "tflite or onnx (default: both)", store(arguments->format), {"tflite", "onnx"}},
       {"--markdown", "", "Print the tables of docs/supported.md", set(arguments->markdown)}},
      [arguments] { return execute(*arguments); },
      {"snugc ops --format onnx"}};
}

}  // namespace snugc
