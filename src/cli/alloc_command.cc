#include <chrono>
#include <limits>

#include "alloc/alloc.h"
#include "alloc/csv.h"
#include "base/file.h"
#include "base/saved_text.h"
#include "base/text.h"
#include "cli/command.h"

namespace snugc {
namespace {

struct Arguments {
  std::string path;
  std::string output_path;
  std::optional<int64_t> capacity_bytes;
  std::optional<double> timeout_seconds;
};

constexpr int64_t default_effort_steps = 1'000'000'000;

alloc::Options options_for(const Arguments& arguments) {
  alloc::Options options{.effort_steps = default_effort_steps};
  if (!arguments.timeout_seconds) return options;
  const std::chrono::duration<double> timeout(*arguments.timeout_seconds);
  options.effort_steps = std::numeric_limits<int64_t>::max();
  options.should_stop = [timeout, start = std::chrono::steady_clock::now()] {
    return std::chrono::steady_clock::now() - start >= timeout;
  };
  return options;
}

int execute(const Arguments& arguments) {
  check_destination("--output", arguments.output_path, arguments.path, ",offset\n");
  const alloc::Options options = options_for(arguments);
  const std::vector<alloc::Buffer> buffers = parse_file(arguments.path, alloc::read_csv);
  const alloc::Solution solution = alloc::place(buffers, arguments.capacity_bytes, options);
  write_file(arguments.output_path, alloc::write_csv(buffers, solution.offsets_bytes));
  fmt::print("Placed {} {} in {}\nWrote {}\n", with_commas(std::ssize(buffers)),
             buffers.size() == 1 ? "buffer" : "buffers", height_text(solution),
             printable(arguments.output_path));
  return 0;
}

}  // namespace

Command alloc_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags flags = {
      {.names = "BUFFERS",
       .value = "FILE",
       .help = "A CSV file with the columns id, lower, upper and size",
       .take = store(arguments->path),
       .required = true},
      {.names = "-o,--output",
       .value = "FILE",
       .help = "The CSV file to write",
       .take = store(arguments->output_path),
       .required = true},
      {"--capacity", "SIZE",
       "Stop at the first placement that fits, such as 64K (default: the lowest that it can find)",
       [arguments](const std::string& size) { arguments->capacity_bytes = parse_size_bytes(size); }},
      {"--timeout", "SECONDS", "How long to search (default: a fixed amount of work, about 10 s)",
       [arguments](const std::string& seconds) {
         arguments->timeout_seconds = parse_number("--timeout", seconds, 1e9);
       }}};
  return {"alloc",
          "Give offsets to the buffers in a MiniMalloc CSV file",
          flags,
          [arguments] { return execute(*arguments); },
          {"snugc alloc buffers.csv -o solved.csv --capacity 1M"}};
}

}  // namespace snugc
