#include "verify/verify.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "ethos/npu.h"
#include "plan/pace.h"

namespace snugc {
namespace {

constexpr size_t most_npu_runs = 2;

// What a stretch of memory holds. Byte i of the content lies at address `origin + i`.
struct Content {
  enum class Kind { junk, value, state, weights, landing };
  Kind kind = Kind::junk;
  int id = 0;
  int64_t origin = 0;

  bool operator==(const Content&) const = default;
};

struct Region {
  MemoryId memory{};
  Range bytes;
  Content content;
};

class Shadow {
 public:
  void write(Range bytes, const Content& content) {
    const Content after = std::prev(starts_.upper_bound(bytes.end))->second;
    starts_.erase(starts_.lower_bound(bytes.first), starts_.lower_bound(bytes.end));
    starts_[bytes.first] = content;
    starts_[bytes.end] = after;
  }

  bool holds(Range bytes, const Content& content) const {
    return std::all_of(std::prev(starts_.upper_bound(bytes.first)), starts_.lower_bound(bytes.end),
                       [&](const auto& entry) { return entry.second == content; });
  }

 private:
  std::map<int64_t, Content> starts_ = {{0, {}}};
};

class Replay {
 public:
  Replay(const Program& program, const Plan& plan)
      : program_(program), plan_(plan), shadows_(plan.memories.size()), next_rows_(program.tasks.size()) {}

  void run() {
    load_constants();
    for (const ProgramState& state : program_.states) write_whole(state.before);
    for (const Port& port : program_.inputs) {
      if (!port.row_axis) write_whole(port.value);
    }
    for (const ProgramState& state : program_.states) require_whole(state.before);
    if (program_.pace) list_openings();
    int64_t index = 0;
    for (const Cascade& cascade : plan_.cascades) {
      for (const Step& step : cascade.steps) {
        step_ = &step;
        step_index_ = index++;
        open_rows();
        serve_copies();
        replay(step);
      }
    }
    step_ = nullptr;
    require_periods();
    require(!in_flight_ && next_copy_ == plan_.copies.size(), "a copy is never started or never awaited");
    for (const Port& port : program_.outputs) require_whole(port.value);
    for (const ProgramState& state : program_.states) require_carried_over(state);
    for (const Port& port : program_.inputs) {
      const Value& value = program_.values[port.value];
      if (port.row_axis && !program_.is_paced(port.value))
        require(next_rows_[value.makers.at(0)] == value.rows, "a streamed row is never asked for");
      if (!port.row_axis && plan_.preserves_inputs) require_whole(port.value);
    }
    require(landing_rows_ == 0, "a row may land, but is never waited for");
    require(!program_.pace || keeps_pace(program_, plan_), "a row may come before its place is free");
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    const std::string where =
        step_ ? fmt::format("step {} ('{}', rows {}:{})", step_index_,
                            printable(program_.tasks[step_->task].name), step_->rows.first, step_->rows.end)
              : "the start or the end";
    fail(Fault::internal, "a bug in snugc: the plan is wrong at {}: {}", where, fault);
  }

  // The generated code finds each step, and each band, from the first of its period.
  void require_periods() const {
    const std::vector<const Step*> steps = all_steps(plan_);
    int64_t at = 0;
    for (const auto& [span, listed] : plan_.periods) {
      require(span.first == at && listed > 0 && listed <= span.size() && span.end <= std::ssize(steps),
              "the periods do not cover the steps");
      for (at += listed; at < span.end; ++at) {
        const int64_t entry = span.first + (at - span.first) % listed, rounds = (at - span.first) / listed;
        const Step &first = *steps[entry], &step = *steps[at];
        const int64_t moved_rows = rounds * (steps[entry + listed]->rows.first - first.rows.first);
        require(step.task == first.task && step.scratch_offset_bytes == first.scratch_offset_bytes &&
                    step.rows == Range{first.rows.first + moved_rows, first.rows.end + moved_rows},
                "a step does not repeat as its period says");
      }
    }
    require(plan_.periods.empty() || at == std::ssize(steps), "the periods do not cover the steps");
    for (const std::optional<Storage>& storage : plan_.storage) {
      if (!storage || storage->period_bands == 0) continue;
      const std::vector<int64_t>& offsets_bytes = storage->band_offsets_bytes;
      const int64_t period_bands = storage->period_bands;
      for (int64_t band = 0; band < std::ssize(offsets_bytes); ++band)
        require(offsets_bytes[band] == offsets_bytes[band % period_bands],
                "a band does not lie where its period says");
    }
  }

  void require_aligned(MemoryId memory, int64_t offset_bytes, int64_t alignment_bytes) const {
    require(offset_bytes % alignment_bytes == 0 &&
                plan_.memories[memory].start_alignment_bytes() % alignment_bytes == 0,
            "misaligned");
  }

  void require_aligned_rows(ValueId id, int64_t row_bytes, Range rows, int64_t alignment_bytes) const {
    if (rows.empty() || row_bytes % alignment_bytes != 0) return;
    const Storage& storage = storage_of(id);
    for (int64_t band = storage.banding.band_of(rows.first); band <= storage.banding.band_of(rows.end - 1);
         ++band)
      require_aligned(storage.memory, storage.band_offsets_bytes[band], alignment_bytes);
  }

  Region checked(Region region, int64_t alignment_bytes) const {
    require(region.bytes.first >= 0 && region.bytes.end <= plan_.memories[region.memory].bytes,
            "out of bounds");
    require_aligned(region.memory, region.bytes.first, alignment_bytes);
    return region;
  }

  const Storage& storage_of(ValueId id) const {
    require(plan_.storage[id].has_value(), "a value has no storage");
    const Storage& storage = plan_.storage[id].value();
    require(storage.banding.rows == program_.values[id].rows &&
                std::ssize(storage.band_offsets_bytes) == storage.banding.count(),
            "a table has the wrong length");
    return storage;
  }

  std::vector<Region> regions_of(ValueId id, Range rows) const {
    const Value& value = program_.values[id];
    const Storage& storage = storage_of(id);
    require(rows.first >= 0 && rows.end <= value.rows, "a row does not exist");
    const int64_t piece_bytes = value.row_bytes / value.planes;
    const bool aligned = value.contiguous || piece_bytes % word_bytes == 0;
    std::vector<Region> regions;
    for (int64_t band = storage.banding.band_of(rows.first); band <= storage.banding.band_of(rows.end - 1);
         ++band) {
      const Range all = storage.banding.rows_of(band);
      const Range used = intersection(all, rows);
      require(!aligned || storage.band_offsets_bytes[band] % word_bytes == 0, "misaligned");
      const int64_t origin = storage.band_offsets_bytes[band] - all.first * piece_bytes;
      for (int64_t plane = 0; plane < value.planes; ++plane) {
        const int64_t start = origin + (plane * value.rows + used.first) * piece_bytes;
        regions.push_back(checked({storage.memory,
                                   {start, start + used.size() * piece_bytes},
                                   {Content::Kind::value, index_of(id), origin}},
                                  1));
      }
    }
    return regions;
  }

  void write_all(const std::vector<Region>& regions) {
    for (const Region& region : regions) shadows_[region.memory].write(region.bytes, region.content);
  }

  void write_whole(ValueId id) { write_all(regions_of(id, {0, program_.values[id].rows})); }

  bool holds(const Region& region) const {
    return shadows_[region.memory].holds(region.bytes, region.content);
  }

  void require_whole(ValueId id) const {
    require(storage_of(id).banding.count() == 1, "an input, output or state is not contiguous");
    for (const Region& region : regions_of(id, {0, program_.values[id].rows})) {
      require(is_intact(id, region), "an output, a state or a preserved input is not intact");
    }
  }

  void require_carried_over(const ProgramState& state) const {
    require_whole(state.after);
    const Storage &before = storage_of(state.before), &after = storage_of(state.after);
    require(plan_.memories[before.memory].kind == Memory::Kind::arena && after.memory == before.memory &&
                before.memory == storage_of(program_.states[0].before).memory,
            "a state is not in the arena that holds the states");
    require(before.band_offsets_bytes == after.band_offsets_bytes &&
                program_.values[state.before].size_bytes() == program_.values[state.after].size_bytes(),
            "a state does not end where the next run looks for it");
    const auto is_initial = [&](const auto& entry) { return entry.second == state.initial.identity(); };
    require(state.fill || std::ranges::any_of(constants_, is_initial), "a state has no initial value");
  }

  void load_constants() {
    int64_t end_bytes = 0;
    for (const PlacedConstant& constant : plan_.constants) {
      require(constant.offset_bytes >= end_bytes, "constants overlap");
      end_bytes = constant.offset_bytes + constant.content.size_bytes();
      checked({constant_memory, {constant.offset_bytes, end_bytes}}, word_bytes);
      constants_[constant.offset_bytes] = constant.content.identity();
    }
  }

  bool holds_constant(int64_t offset_bytes, const Constant& content) const {
    const auto found = constants_.find(offset_bytes);
    return content.empty() || (found != constants_.end() && found->second == content.identity());
  }

  bool is_intact(ValueId id, const Region& region) const {
    const std::optional<Constant>& constant = program_.values[id].constant;
    if (!constant) return holds(region);
    return region.memory == constant_memory && holds_constant(region.content.origin, *constant);
  }

  std::vector<Region> inputs_of(const Task& task, Range rows, const Region* overwritable) const {
    std::vector<Region> all;
    for (const Operand& operand : task.inputs) {
      const Value& value = program_.values[operand.value];
      require(value.row_bytes % operand.row_bytes == 0 || storage_of(operand.value).banding.count() == 1,
              "a view needs a contiguous value");
      const Range read = rows_read(operand, value, rows);
      if (read.empty()) continue;
      for (const Region& region : regions_of(operand.value, read)) {
        require(is_intact(operand.value, region),
                fmt::format("it reads lost rows of '{}'", printable(value.name)));
        const bool overwritten = overwritable && read == rows && operand.row_bytes == value.row_bytes &&
                                 region.memory == overwritable->memory && region.bytes == overwritable->bytes;
        if (!overwritten) all.push_back(region);
      }
    }
    return all;
  }

  Region destination_of(const Copy& copy) const {
    require(plan_.bindings[copy.task] && kernel_of(program_, plan_, copy.task), "a copy is for no kernel");
    const Kernel& kernel = *kernel_of(program_, plan_, copy.task);
    return checked(
        {arena_memory,
         {copy.offset_bytes, copy.offset_bytes + kernel.weights.size_bytes()},
         {Content::Kind::weights, index_of(copy.task), copy.offset_bytes}},
        std::max(plan_.memories[arena_memory].spec.alignment_bytes, needed_weights_alignment_bytes(kernel)));
  }

  // A copy may write at any moment from its start to its wait. So what was there is lost at the start,
  // nothing may be written there meanwhile, and the weights count only from the wait.
  void serve_copies() {
    for (; next_copy_ < plan_.copies.size(); ++next_copy_) {
      const Copy& copy = plan_.copies[next_copy_];
      if (copy.start_step == step_index_) {
        in_flight_ = destination_of(copy);
        shadows_[arena_memory].write(in_flight_->bytes, {});
      }
      if (!in_flight_ || copy.wait_step != step_index_) return;
      write_all({std::exchange(in_flight_, std::nullopt).value()});
    }
  }

  void list_openings() {
    const Openings openings = openings_of(program_, plan_);
    for (int64_t row = 0; row < openings.end_row; ++row) {
      if (const std::optional<int64_t> step = openings.steps[row / openings.band_rows])
        openings_.emplace(*step, row);
    }
    landing_rows_ = std::ssize(openings_);
  }

  Region landing_of(int64_t row) const {
    Region region = regions_of(program_.pace.value().value, {row, row + 1}).at(0);
    region.content = {Content::Kind::landing, static_cast<int>(row)};
    return region;
  }

  // A paced row may land at any moment from its opening to the step that waits for it. So what was there is
  // lost, and that step must find that nothing else has been written there.
  void open_rows() {
    const auto [first, end] = openings_.equal_range(step_index_);
    for (auto entry = first; entry != end; ++entry) write_all({landing_of(entry->second)});
  }

  void take_landed(Range rows) {
    for (int64_t row = rows.first; row < rows.end; ++row, --landing_rows_)
      require(holds(landing_of(row)), "a row's place is not open, or is used while the row may land");
  }

  void check_engine(const Task& task, Range rows, const std::vector<Region>& writes) const {
    const bool is_on_npu = task.runs_on_npu();
    require(is_on_npu || !program_.npu || !in_flight_, "the NPU is stopped while it copies");
    const auto check_runs = [&](ValueId id, const std::vector<Region>& regions) {
      const Value& value = program_.values[id];
      require(is_on_npu || !value.is_bricks, "the CPU is given bricks");
      if (!is_on_npu) return;
      require(regions.size() <= most_npu_runs * value.planes, "the NPU is given more than two runs of rows");
      // A row is aligned if its size keeps it so.
      const int64_t alignment_bytes = std::gcd(value.row_bytes / value.planes, ethos::alignment_bytes);
      for (const Region& region : regions)
        require_aligned(region.memory, region.content.origin, alignment_bytes);
    };
    check_runs(task.output, writes);
    for (const Operand& input : task.inputs) {
      const Range read = rows_read(input, program_.values[input.value], rows);
      if (program_.npu && !read.empty()) check_runs(input.value, regions_of(input.value, read));
    }
  }

  void replay(const Step& step) {
    const Task& task = program_.tasks[step.task];
    require(plan_.bindings[step.task].has_value(), "the task has no binding");
    // Of a paced input, rows that nothing reads are let go.
    const bool is_paced = program_.is_paced(task.output);
    const int64_t skipped_rows = step.rows.first - next_rows_[step.task];
    require(!step.rows.empty() && (is_paced ? skipped_rows >= 0 : skipped_rows == 0),
            "rows are out of order");
    if (is_paced) take_landed(step.rows);
    require(step.rows.first % task.granule_rows == 0, "it starts within a granule");
    require((step.action == Step::Action::read_rows) == task.receives_input(),
            "the action does not suit the task");
    next_rows_[step.task] = step.rows.end;

    const Range output_rows = {step.rows.first / task.fold, ceil_div(step.rows.end, task.fold)};
    std::vector<Region> writes = regions_of(task.output, output_rows);
    require(writes.size() <= (task.runs_on_npu() ? most_npu_runs : 1), "the output rows are not adjacent");
    check_engine(task, step.rows, writes);
    // Sums count as the value only once their last row is in.
    Region& output = writes[0];
    const Content unfinished = {Content::Kind::state, index_of(step.task), -1 - output.bytes.first};
    require(task.fold == 1 || output_rows.size() == 1, "it accumulates into several rows");
    require(step.rows.first % task.fold == 0 || holds({output.memory, output.bytes, unfinished}),
            "its sums are lost");
    if (step.rows.end % task.fold != 0) output.content = unfinished;

    const Kernel* kernel = kernel_of(program_, plan_, step.task);
    std::vector<Region> reads = inputs_of(task, step.rows, kernel && kernel->in_place ? &output : nullptr);
    if (kernel) add_kernel_regions(step, *kernel, writes);
    if (const std::optional<int> copy = plan_.bindings[step.task].value().copy) {
      require(task.runs_on_npu() || !program_.npu, "the NPU copies weights for the CPU");
      require(*copy >= 0 && *copy < std::ssize(plan_.copies) && plan_.copies[*copy].task == step.task,
              "it has another task's copy");
      require(holds(reads.emplace_back(destination_of(plan_.copies[*copy]))),
              "its weights have not arrived, or are lost");
    }
    for (auto write = writes.begin(); write != writes.end(); ++write) {
      const auto overlaps = [&](const Region& other) {
        return other.memory == write->memory && !intersection(other.bytes, write->bytes).empty();
      };
      require(write->memory != constant_memory, "it writes to a read-only memory");
      require(!in_flight_ || !overlaps(*in_flight_), "it writes where a copy is in flight");
      require(std::ranges::none_of(reads, overlaps), "it writes over its own input");
      require(std::none_of(writes.begin(), write, overlaps), "its output, scratch and state overlap");
    }
    write_all(writes);
  }

  void add_kernel_regions(const Step& step, const Kernel& kernel, std::vector<Region>& writes) const {
    const Binding& binding = plan_.bindings[step.task].value();
    require(holds_constant(binding.weights_offset_bytes, kernel.weights), "its weights are elsewhere");
    const Task& task = program_.tasks[step.task];
    const Alignment& alignment = kernel.alignment;
    require(step.rows.first % kernel.tile_rows == 0, "it starts within a tile");
    require(task.state_bytes >= kernel.state_bytes, "its state is too small");
    require_aligned_rows(task.output, program_.values[task.output].row_bytes,
                         {step.rows.first / task.fold, ceil_div(step.rows.end, task.fold)},
                         alignment.row_bytes);
    for (const Operand& input : task.inputs) {
      require_aligned_rows(input.value, input.row_bytes,
                           rows_read(input, program_.values[input.value], step.rows), alignment.row_bytes);
    }
    if (kernel.scratch_bytes > 0) {
      const int64_t start = step.scratch_offset_bytes;
      writes.push_back(
          checked({binding.work_memory, {start, start + kernel.scratch_bytes}}, alignment.scratch_bytes));
    }
    if (const int64_t bytes = task.state_bytes; bytes > 0) {
      const int64_t start = binding.state_offset_bytes;
      writes.push_back(checked(
          {binding.work_memory, {start, start + bytes}, {Content::Kind::state, index_of(step.task), start}},
          alignment.state_bytes));
      require(step.rows.first == 0 || holds(writes.back()), "its state is lost");
    }
  }

  const Program& program_;
  const Plan& plan_;
  IdVector<MemoryId, Shadow> shadows_;
  std::map<int64_t, const void*> constants_;
  IdVector<TaskId, int64_t> next_rows_;
  std::multimap<int64_t, int64_t> openings_;  // from a step to the paced rows that may land from then on
  int64_t landing_rows_ = 0;                  // of those, how many have yet to be waited for
  size_t next_copy_ = 0;
  std::optional<Region> in_flight_;
  const Step* step_ = nullptr;
  int64_t step_index_ = 0;
};

}  // namespace

void verify(const Program& program, const Plan& plan) { Replay(program, plan).run(); }

}  // namespace snugc
