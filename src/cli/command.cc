#include "cli/command.h"

#include "base/error.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"

namespace snugc {

double parse_number(const std::string& flag, const std::string& text, double most) {
  const double number = number_in<double>(text).value_or(-1);
  if (!(number >= 0 && number <= most))
    fail(Fault::invalid, "{} takes a number from 0 to {}, not '{}'", flag, most, printable(text));
  return number;
}

void check_destination(std::string_view flag, const std::filesystem::path& path, const std::string& input,
                       std::string_view mark) {
  constexpr int64_t start_bytes = 1024;
  namespace fs = std::filesystem;
  std::error_code ignored;
  const std::string name = printable(path.string());
  if (path.empty()) fail(Fault::invalid, "{}: the file's name is empty", flag);
  if (fs::is_directory(path, ignored)) fail(Fault::invalid, "{}: {} is a directory", flag, name);
  if (path.has_parent_path() && !fs::is_directory(path.parent_path(), ignored))
    fail(Fault::invalid, "{}: the folder of {} does not exist", flag, name);
  if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored)) return;
  if (fs::equivalent(path, input, ignored)) fail(Fault::invalid, "{}: {} is the input itself", flag, name);
  if (replace_all(read_start(path, start_bytes), "\r", "").find(mark) == std::string::npos)
    fail(Fault::invalid,
         "{}: {} is not an earlier result, and would be lost; move it, or choose another name", flag, name);
}

Flag output_folder_flag(std::string& directory, std::string help) {
  const auto take = [&directory](const std::string& path) {
    if (path.empty()) fail(Fault::invalid, "--output: the folder's name is empty");
    directory = path;
  };
  return {.names = "-o,--output", .value = "DIR", .help = std::move(help), .take = take, .required = true};
}

std::vector<Command> all_commands() {
  return {compile_command(),  analyze_command(), run_command(),       validate_command(),
          quantize_command(), explore_command(), sweep_command(),     alloc_command(),
          ops_command(),      targets_command(), completion_command()};
}

}  // namespace snugc
