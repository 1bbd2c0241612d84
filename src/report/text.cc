// The report for a terminal: the verdict first.
#include <algorithm>
#include <ranges>

#include "base/style.h"
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

namespace snugc {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string heading(std::string_view title) { return styled(Style::heading, title) + "\n"; }

std::string or_blank(int64_t number) { return number == 0 ? "" : with_commas(number); }

std::string unit_text(int64_t bytes) {
  return bytes < 1024 ? "bytes" : fmt::format("bytes ({})", size_text(bytes));
}

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

std::string ports_text(const Report& report) {
  Rows rows;
  const auto add = [&](const std::vector<PortReport>& ports, const char* side) {
    for (size_t index = 0; index < ports.size(); ++index) {
      const Tensor& tensor = ports[index].tensor;
      rows.push_back({fmt::format("{} {}", side, index), shortened(tensor.port_name()),
                      std::string(name_of(tensor.type)), to_text(tensor.shape),
                      with_commas(tensor.size_bytes()) + " bytes",
                      ports[index].row_axis ? fmt::format("streamed in {} rows", ports[index].rows) : ""});
    }
  };
  add(report.inputs, "input");
  add(report.outputs, "output");
  return aligned_table("llllrl", rows);
}

std::string operators_text(const Report& report) {
  Rows rows = {
      {"#", "type", "output", "cascade", "band", "kernel", "MACs", "cycles", "scratch", "constants", "name"}};
  for (const OperatorReport& op : report.operators) {
    rows.push_back({std::to_string(rows.size() - 1), op.type, to_text(op.output_shape),
                    op.cascade ? std::to_string(*op.cascade) : "", or_blank(op.band_rows), op.kernel,
                    or_blank(op.macs), or_blank(op.cycles), or_blank(op.scratch_bytes),
                    or_blank(op.constants_bytes), shortened(op.name)});
  }
  return headed_table("rllrrlrrrrl", rows);
}

// "0-4, 7"
std::string runs_text(const std::vector<int>& numbers) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(runs, ", ");
}

bool has_several_memories(const Report& report) { return report.memories.size() > 2; }

std::string cascades_text(const Report& report) {
  Rows rows = {{"#", "operators", "steps"}};
  std::string alignments = "rlr";
  for (const MemoryReport& memory : report.memories) {
    if (!memory.writable) continue;
    rows[0].push_back("own " + (has_several_memories(report) ? memory.name : "bytes"));
    rows[0].emplace_back("beside it");
    alignments += "rr";
  }
  rows[0].emplace_back("ends because");
  for (const CascadeReport& cascade : report.cascades) {
    std::vector<std::string> row = {std::to_string(rows.size() - 1), runs_text(cascade.operators),
                                    with_commas(cascade.steps)};
    for (size_t memory = 0; memory < cascade.own_bytes.size(); ++memory) {
      row.push_back(with_commas(cascade.own_bytes[memory]));
      row.push_back(with_commas(cascade.non_local_bytes[memory]));
    }
    row.push_back(cascade.ends_because);
    rows.push_back(std::move(row));
  }
  return headed_table(alignments + "l", rows);
}

// Left out for a built-in target, which has nothing to add to the summary.
std::string memories_text(const Report& report) {
  const auto is_plain = [](const MemoryReport& memory) {
    return !memory.size_bytes && memory.wait_cycles == 0;
  };
  if (!has_several_memories(report) && std::ranges::all_of(report.memories, is_plain)) return "";
  Rows rows = {{"", "used", "of", "read", "written", "wait cycles"}};
  for (const MemoryReport& memory : report.memories) {
    rows.push_back({memory.name, with_commas(memory.writable ? memory.bytes : report.flash_bytes),
                    or_blank(memory.size_bytes.value_or(0)), with_commas(memory.read_bytes),
                    with_commas(memory.written_bytes), with_commas(memory.wait_cycles)});
  }
  std::string text = "\n" + heading("Memories") + headed_table("lrrrrr", rows);
  if (report.copies > 0) {
    append(text, "  {} copies bring {} bytes of weights into {}\n", with_commas(report.copies),
           with_commas(report.copied_bytes), report.memories[0].name);
  }
  return text;
}

std::string time_text(const Report& report) {
  const bool waits = std::ranges::any_of(report.memories, &MemoryReport::wait_cycles);
  const char* const method =
      waits ? "estimated, with waits for memory" : "estimated, with memory that never waits";
  if (!report.clock_hz) return method;
  return fmt::format("{:.1f} ms at {:g} MHz; {}",
                     static_cast<double>(report.estimated_cycles) / *report.clock_hz * 1e3,
                     *report.clock_hz / 1e6, method);
}

std::string shares_text(const Report& report) {
  constexpr size_t most_types = 4;
  std::vector<std::string> shares;
  for (const auto& [type, cycles] : report.cycles_by_type()) {
    const double percent = 100 * ratio(cycles, report.estimated_cycles);
    if (shares.size() < most_types && percent >= 1)
      shares.push_back(fmt::format("{} {:.0f}%", type, percent));
  }
  return shares.empty() ? "" : fmt::format("  The time goes in {}\n", join(shares, ", "));
}

std::string part_text(const PeakPart& part) {
  if (part.role == "scratch" || part.role == "state" || part.role == "weights") return part.role;
  const std::string amount =
      part.rows == part.all_rows ? "whole" : fmt::format("{} of {} rows", part.rows, part.all_rows);
  return part.role == "input" || part.role == "output" ? fmt::format("{}, {}", part.role, amount) : amount;
}

// With the operators that the CPU runs, by their reason.
std::string npu_text(const Report& report) {
  if (!report.npu) return "";
  std::map<std::string, std::vector<int>> by_reason;
  for (int index = 0; index < std::ssize(report.operators); ++index) {
    const OperatorReport& op = report.operators[index];
    if (!op.why_not_npu.empty()) by_reason[fmt::format("{}: {}", op.type, op.why_not_npu)].push_back(index);
  }
  Rows rows;
  for (const auto& [reason, operators] : by_reason) rows.push_back({shortened(runs_text(operators)), reason});
  return fmt::format("\n{}  {} bytes of weights and {} of commands, in {} call{} of the driver\n{}",
                     heading("NPU"), with_commas(report.npu->weight_bytes),
                     with_commas(report.npu->command_bytes), with_commas(report.npu->calls),
                     report.npu->calls == 1 ? "" : "s",
                     rows.empty() ? "  It runs every operator.\n"
                                  : "  The CPU runs these operators:\n" + aligned_table("ll", rows));
}

std::string pace_text(const Report& report) {
  if (!report.pace) return "";
  const PaceReport& pace = *report.pace;
  const int64_t rows = report.inputs[pace.input].rows;
  return fmt::format(
      "  It keeps pace with {:g} rows a second, with {}% headroom. It uses {} of {} rows, in a FIFO of {} "
      "bytes of the "
      "RAM.\n  A frame's rows take {:.1f} ms, and the answer comes {:.1f} ms after they start; frames that "
      "start sooner "
      "are skipped.\n",
      pace.line_rate_hz, pace.headroom_percent, with_commas(pace.used_rows), with_commas(rows),
      with_commas(pace.fifo_bytes), static_cast<double>(rows) / pace.line_rate_hz * 1e3,
      static_cast<double>(pace.latency_cycles) / report.clock_hz.value() * 1e3);
}

std::string io_cost_text(const Report& report) {
  if (!report.io_cost) return "";
  const IoCost& cost = *report.io_cost;
  const int64_t change_bytes = cost.least_bytes_with - cost.least_bytes_without;
  return fmt::format("  {} {} {} bytes of the least arena ({} without it){}\n", cost.flag,
                     change_bytes < 0 ? "saves" : "costs", with_commas(std::abs(change_bytes)),
                     with_commas(cost.least_bytes_without),
                     cost.external_bytes > 0
                         ? fmt::format(", and needs {} bytes of yours", with_commas(cost.external_bytes))
                         : "");
}

}  // namespace

std::string executed_text(const Report& report) {
  if (const std::optional<SlidingWindow>& window = report.window) {
    return fmt::format("{} are executed for each hop of {} in a window of {}",
                       with_commas(report.executed_macs), with_commas(window->hop_rows),
                       with_commas(window->rows));
  }
  if (report.executed_macs == report.macs) return "none repeated";
  if (report.executed_macs < report.macs)
    return fmt::format("{} are executed; the rest cannot change the result",
                       with_commas(report.executed_macs));
  return fmt::format("{:.2f}x as many are executed, to save RAM", ratio(report.executed_macs, report.macs));
}

std::string flash_parts_text(const Report& report) {
  return fmt::format("constants {}, schedule {}, code {}", with_commas(report.memories.back().bytes),
                     with_commas(report.footprint.table_bytes), with_commas(report.footprint.code_bytes));
}

std::string flash_shares_text(const Report& report) {
  constexpr size_t most_operators = 3;
  std::vector<const OperatorReport*> largest;
  for (const OperatorReport& op : report.operators) {
    if (100 * op.constants_bytes >= report.flash_bytes) largest.push_back(&op);
  }
  std::ranges::stable_sort(largest, {}, [](const OperatorReport* op) { return -op->constants_bytes; });
  std::vector<std::string> shares;
  for (const OperatorReport* op : largest | std::views::take(most_operators)) {
    shares.push_back(fmt::format("operator {} ({}) {:.0f}%", op - report.operators.data(), op->type,
                                 100 * ratio(op->constants_bytes, report.flash_bytes)));
  }
  return shares.empty() ? ""
                        : fmt::format("  The most flash goes to the constants of {}\n", join(shares, ", "));
}

std::string summary_text(const Report& report) {
  const int64_t arena_bytes = report.ram_bytes(), stack_bytes = report.footprint.stack_bytes;
  std::string notes;
  for (const std::string& note : report.notes) append(notes, "  {}\n", note);
  std::string against = fmt::format("layer by layer needs {}", with_commas(report.layerwise_bytes));
  if (arena_bytes > 0 && report.layerwise_bytes > arena_bytes) {
    append(against, ", {:.1f}x as much", ratio(report.layerwise_bytes, arena_bytes));
  }
  for (const MemoryReport& memory : report.memories) {
    if (memory.persistent_bytes > 0)
      append(against, "; {} are state, kept between runs", with_commas(memory.persistent_bytes));
  }
  return heading(fmt::format("{} for {}", report.name, printable(report.target))) +
         aligned_table(
             "lrll", {{"RAM", styled(Style::good, with_commas(arena_bytes)), unit_text(arena_bytes), against},
                      {"Flash", with_commas(report.flash_bytes), unit_text(report.flash_bytes),
                       flash_parts_text(report)},
                      {"Stack", with_commas(stack_bytes), unit_text(stack_bytes),
                       "this and the code are upper estimates, for GCC 12 at -O2"},
                      {"Work", with_commas(report.macs), "MACs", executed_text(report)},
                      {"Time", with_commas(report.estimated_cycles), "cycles", time_text(report)}}) +
         shares_text(report) + flash_shares_text(report) + io_cost_text(report) + pace_text(report) + notes +
         npu_text(report) + memories_text(report);
}

std::string peak_text(const Report& report) {
  constexpr size_t most_parts = 8;
  const PeakReport& peak = report.peak;
  std::string text =
      fmt::format("{} {} bytes are alive", styled(Style::heading, "Peak:"), with_commas(peak.bytes));
  if (has_several_memories(report)) append(text, " in {}", peak.memory);
  if (peak.running_operator) {
    const OperatorReport& op = report.operators[*peak.running_operator];
    append(text, " during operator {} ({} '{}')", *peak.running_operator, op.type, shortened(op.name));
  }
  Rows rows;
  int64_t other_bytes = peak.bytes;
  for (const PeakPart& part : peak.parts) {
    if (rows.size() == most_parts) break;
    rows.push_back({with_commas(part.bytes), part_text(part), shortened(part.name)});
    other_bytes -= part.bytes;
  }
  if (other_bytes > 0)
    rows.push_back({with_commas(other_bytes), fmt::format("{} more", peak.parts.size() - most_parts)});
  text += "\n" + aligned_table("rll", rows);
  for (const std::string& advice : peak.advice) append(text, "  {}\n", advice);
  return text;
}

std::string frontier_text(const Report& report) {
  constexpr int64_t bar_columns = 30;
  Rows rows = {{"--ram", "cycles", "time", "MACs"}};
  for (const FrontierPoint& point : report.frontier) {
    const int64_t fastest_cycles = std::max<int64_t>(report.frontier.back().cycles, 1);
    rows.push_back(
        {std::to_string(point.arena_bytes), with_commas(point.cycles),
         fmt::format("{:.2f}x", ratio(point.cycles, fastest_cycles)),
         fmt::format("{:.2f}x", report.macs == 0 ? 1 : ratio(point.executed_macs, report.macs)),
         std::string(bar_columns * point.cycles / std::max<int64_t>(report.frontier.front().cycles, 1),
                     '#')});
  }
  return heading("Frontier") + headed_table("rrrrl", rows);
}

std::string full_text(const Report& report) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", summary_text(report), ports_text(report), peak_text(report),
                     heading("Cascades") + cascades_text(report),
                     heading("Operators") + operators_text(report));
}

}  // namespace snugc
