// The runtime's C has been measured, and assembly counts itself. What is left is the C that is written for
// one model, which is estimated from its length and from what it names.
#include "emit/footprint.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "emit/measured.h"
#include "emit/parts.h"

namespace snugc {
namespace {

// These were fitted from above; bench/footprints.py holds them to what GCC makes.
constexpr int64_t word_code_bytes = 3;  // for each name or number in generated C
constexpr int64_t generated_frame_words = 20;
constexpr int64_t loop_code_bytes = 200;
constexpr int64_t loop_frame_words = 28;
constexpr int64_t task_code_bytes = 4;
constexpr int64_t function_code_bytes = 20;  // for each that the loop calls
constexpr int64_t period_code_bytes = 100;
constexpr int64_t interface_code_bytes = 400;
constexpr int64_t port_code_bytes = 24;
constexpr int64_t state_code_bytes = 28;
constexpr int64_t copies_code_bytes = 250;
constexpr int64_t pace_code_bytes = 500;
constexpr int64_t sending_code_bytes = 120;  // for each streamed output
constexpr int64_t npu_code_bytes = 400;      // without the driver
constexpr int64_t weights_file_code_bytes = 600;
// Units were measured alone. Joined in one file, they are inlined and laid out a little differently.
constexpr int64_t code_percent = 104;
constexpr int64_t band_periods_percent = 3;  // more, since each lookup of a row then divides again
constexpr int64_t spare_stack_bytes = 32;

std::vector<std::string_view> words_of(std::string_view code) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string_view> words;
  for (auto next = code.begin(); (next = std::find_if(next, code.end(), is_in_word)) != code.end();) {
    const auto first = std::exchange(next, std::find_if_not(next, code.end(), is_in_word));
    words.emplace_back(first, next);
  }
  return words;
}

class Estimate {
 public:
  explicit Estimate(const Module& module)
      : module_(module),
        measured_(measurements_for(*module.target.cpu)),
        sources_(with_all_needs(kernel_sources(module))) {
    for (const Source* source : sources_) structs_.insert(source->structs.begin(), source->structs.end());
  }

  Footprint schedule() const {
    const Plan& plan = module_.plan;
    const std::vector<TaskId> tasks = cpu_tasks(module_.program, plan);
    std::set<std::string> functions;
    for (const TaskId task : tasks) {
      const Kernel* kernel = kernel_of(module_.program, plan, task);
      functions.insert(kernel ? kernel->function : std::to_string(index_of(task)));
    }
    return {loop_code_bytes + task_code_bytes * std::ssize(tasks) +
                function_code_bytes * std::ssize(functions) + (plan.periods.empty() ? 0 : period_code_bytes),
            schedule_bytes(module_, [&](const std::string& type) { return size_of(type); }),
            size_of("size_t") * (loop_frame_words + plan.memories.size())};
  }

  Footprint whole() {
    Footprint total = schedule();
    total.code_bytes += interface_bytes();
    // What the interface calls, and what a compiler may call for any copy.
    int64_t deepest_bytes = std::max(link("memcpy"), link("memset"));
    if (module_.weights.in_file) link("memcmp");
    std::map<std::string_view, int64_t> depths_bytes;
    for (const Source* source : sources_) {
      const auto deepest = [&](const std::vector<SourceRef>& others) {
        int64_t bytes = 0;
        for (const SourceRef& other : others) bytes = std::max(bytes, depths_bytes[other->name]);
        return bytes;
      };
      const Footprint own = footprint_of(*source);
      total.code_bytes += own.code_bytes;
      total.table_bytes += own.table_bytes;
      depths_bytes[source->name] =
          std::max(own.stack_bytes, deepest(source->needs)) + deepest(source->callees);
      deepest_bytes = std::max(deepest_bytes, depths_bytes[source->name]);
    }
    const int64_t percent = code_percent + (has_band_periods(module_) ? band_periods_percent : 0);
    total.code_bytes = round_up((total.code_bytes + linked_bytes_) * percent / 100, word_bytes);
    total.stack_bytes = round_up(total.stack_bytes + deepest_bytes + spare_stack_bytes, 8);
    return total;
  }

 private:
  int64_t interface_bytes() const {
    const Program& program = module_.program;
    const Memory& constants = module_.plan.memories[constant_memory];
    const int64_t gap_bytes = constants.start_alignment_bytes();  // before them
    return interface_code_bytes + gap_bytes +
           port_code_bytes * (std::ssize(program.inputs) + std::ssize(program.outputs)) +
           state_code_bytes * std::ssize(program.states) + (copies_by_cpu(module_) ? copies_code_bytes : 0) +
           (calls_npu(module_) ? npu_code_bytes : 0) + (program.pace ? pace_code_bytes : 0) +
           sending_code_bytes * std::ranges::count(program.tasks, true, &Task::sends_output) +
           (module_.weights.in_file ? weights_file_code_bytes : 0);
  }

  int64_t size_of(const std::string& type) const {
    if (const auto generated = structs_.find(type); generated != structs_.end()) {
      int64_t bytes = 0;
      for (const std::string& member : generated->second) {
        const int64_t member_bytes = size_of(member);
        bytes = round_up(bytes, member_bytes == 8 ? 8 : word_bytes) + member_bytes;
      }
      return bytes;
    }
    const auto found = measured_.find("sizeof:" + type);
    if (found == measured_.end())
      fail_invariant(fmt::format("scripts/measure_runtime.py has measured the type {}", type));
    return found->second.bytes;
  }

  // Counts a unit or a part of the library once, with all that it calls. Returns its deepest stack.
  int64_t link(std::string_view name) {
    const auto found = measured_.find(name);
    if (found == measured_.end()) return 0;
    const auto [depth, is_new] = linked_depths_bytes_.emplace(found->first, 0);
    if (is_new) {
      linked_bytes_ += found->second.bytes;
      depth->second = stack_with_calls(found->second);
    }
    return depth->second;
  }

  int64_t stack_with_calls(const Measured& measured) {
    int64_t bytes = 0;
    for (const std::string& callee : measured.calls) bytes = std::max(bytes, link(callee));
    return measured.stack_bytes + bytes;
  }

  // Without the code that link() counts.
  Footprint footprint_of(const Source& source) {
    if (source.definitions.empty()) return source.footprint;
    if (measured_.contains(source.name)) return {.stack_bytes = link(source.name)};
    const std::vector<std::string_view> words = words_of(source.definitions);
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    // A loop that may become vector code is there twice.
    const int64_t copies = has("SNUG_FOR_EACH") && module_.target.cpu->vectorises_loops ? 2 : 1;
    Footprint footprint{.code_bytes = copies * word_code_bytes * std::ssize(words)};
    for (const std::string_view word : words) {
      const auto inlined = word.starts_with("snug_") ? measured_.find(word) : measured_.end();
      if (inlined != measured_.end()) footprint.code_bytes += copies * inlined->second.bytes;
      footprint.stack_bytes = std::max(
          footprint.stack_bytes, inlined != measured_.end() ? stack_with_calls(inlined->second) : link(word));
    }
    if (has("int64_t") && has("float"))
      footprint.stack_bytes = std::max(footprint.stack_bytes, link("int64-to-float"));
    if (has("int64_t") && (source.definitions.find(" / ") != std::string::npos ||
                           source.definitions.find("a % b") != std::string::npos))
      footprint.stack_bytes = std::max(footprint.stack_bytes, link("int64-division"));
    footprint.stack_bytes += generated_frame_words * size_of("size_t");
    for (const std::string& type : source.local_types) footprint.stack_bytes += size_of(type);
    return footprint;
  }

  const Module& module_;
  const Measurements& measured_;
  std::vector<const Source*> sources_;
  std::map<std::string, std::vector<std::string>> structs_;
  std::map<std::string_view, int64_t> linked_depths_bytes_;
  int64_t linked_bytes_ = 0;
};

}  // namespace

Footprint footprint_of(const Module& module) { return Estimate(module).whole(); }

Footprint schedule_footprint(const Module& module) { return Estimate(module).schedule(); }

int64_t flash_bytes(const Module& module, const Footprint& footprint) {
  return module.plan.memories[constant_memory].bytes + footprint.table_bytes + footprint.code_bytes;
}

}  // namespace snugc
