#include "planner/place.h"

#include <algorithm>
#include <numeric>

#include "plan/traffic.h"
#include "planner/weight_buffers.h"

namespace snugc {
namespace {

// A value gains for certain by being near, and saves energy too. A copy of weights gains only while far
// memory leaves it the bus.
constexpr double value_preference = 2;

// Buffers that must share a memory: those of a value and of what overwrites it, or a task's scratch and
// state.
struct Item {
  std::vector<int> buffers;
  Range times;
  std::vector<int64_t> live_bytes;  // at each of `times`
  std::vector<int64_t> cycles;      // that its accesses would take in each writable memory
  int64_t accessed_bytes = 0;
  bool deferred = false;
  size_t level = 0;

  int64_t bytes_at(int64_t time) const { return times.contains(time) ? live_bytes[time - times.first] : 0; }
};

// A value, and after all values the work of the task that makes each.
class Owners {
 public:
  Owners(const Program& program, const Plan& plan)
      : values_(program.values.size()), parents_(2 * size_t(values_)) {
    std::iota(parents_.begin(), parents_.end(), 0);
    const auto tie = [&](ValueId a, ValueId b) { parents_[of(a)] = of(b); };
    for (const Buffer& buffer : plan.buffers) {
      if (buffer.overwrites) tie(buffer.value, plan.buffers[*buffer.overwrites].value);
    }
    // Firmware then has one memory to keep between runs.
    for (const ProgramState& state : program.states) {
      tie(state.before, program.states[0].before);
      tie(state.after, state.before);
    }
  }

  size_t size() const { return parents_.size(); }

  int of(ValueId value, Buffer::Kind kind = Buffer::Kind::rows) {
    int owner = index_of(value) + (kind == Buffer::Kind::rows ? 0 : values_);
    while (parents_[owner] != owner) owner = parents_[owner] = parents_[parents_[owner]];
    return owner;
  }

 private:
  int values_;
  std::vector<int> parents_;
};

void trace_lifetimes(const Plan& plan, Item& item) {
  for (const int index : item.buffers) item.times = hull(item.times, plan.buffers[index].times);
  item.live_bytes.resize(item.times.size() + 1);
  for (const int index : item.buffers) {
    const Buffer& buffer = plan.buffers[index];
    if (buffer.times.empty()) continue;
    item.live_bytes[buffer.times.first - item.times.first] += buffer.bytes;
    item.live_bytes[buffer.times.end - item.times.first] -= buffer.bytes;
  }
  std::partial_sum(item.live_bytes.begin(), item.live_bytes.end(), item.live_bytes.begin());
}

std::vector<Item> items_of(const Program& program, const Plan& plan, const PlaceOptions& options) {
  const std::vector<MemoryId> levels = writable_memories(plan);
  Owners owners(program, plan);
  std::vector<Item> items(owners.size(), {.cycles = std::vector<int64_t>(levels.size())});
  for (int index = 0; index < std::ssize(plan.buffers); ++index)
    items[owners.of(plan.buffers[index].value, plan.buffers[index].kind)].buffers.push_back(index);
  for (const ValueId value : options.deferred) items[owners.of(value)].deferred = true;
  for (const Step* step : all_steps(plan)) {
    for (const Access& access : accesses_of(program, plan, *step)) {
      if (memory_of(plan, *step, access) != arena_memory) continue;
      Item& item = items[owners.of(access.value, access.kind)];
      item.accessed_bytes += access.bytes;
      for (size_t level = 0; level < levels.size(); ++level)
        item.cycles[level] += access.cycles_in(plan.memories[levels[level]].spec);
    }
  }
  std::erase_if(items, [](const Item& item) { return item.buffers.empty(); });
  for (Item& item : items) trace_lifetimes(plan, item);
  return items;
}

class Placer {
 public:
  Placer(const Program& program, Plan& plan, const PlaceOptions& options)
      : program_(program),
        plan_(plan),
        options_(options),
        items_(items_of(program, plan, options)),
        weights_(program, plan) {
    cascade_at_.push_back(0);
    for (int index = 0; index < std::ssize(plan.cascades); ++index)
      cascade_at_.insert(cascade_at_.end(), plan.cascades[index].steps.size(), index);
    cascade_at_.insert(cascade_at_.end(), 2, cascade_at_.back());
  }

  void run() {
    const std::vector<MemoryId> levels = writable_memories(plan_);
    for (level_ = 0; level_ + 1 < levels.size() || level_ == 0; ++level_) {
      room_bytes_.assign(cascade_at_.size(), options_.caps_bytes.at(level_));
      const bool is_last = level_ + 1 == levels.size();
      std::vector<Item*> waiting;
      for (Item& item : items_) {
        if (item.level != level_) continue;
        ++item.level;
        if (is_last)
          take(item);
        else
          waiting.push_back(&item);
      }
      if (options_.relieves_far) relieve(waiting);
      fill(waiting);
      if (level_ == 0) weights_.commit(plan_, room_bytes_);
    }
    for (const Item& item : items_) {
      for (const int index : item.buffers) settle(plan_.buffers[index], levels[item.level]);
    }
  }

 private:
  bool fits(const Item& item) const {
    for (int64_t time = item.times.first; time < item.times.end; ++time) {
      if (item.bytes_at(time) > room_bytes_[time]) return false;
    }
    return true;
  }

  void take(Item& item) {
    item.level = level_;
    for (int64_t time = item.times.first; time < item.times.end; ++time)
      room_bytes_[time] -= item.bytes_at(time);
  }

  // Again and again, the largest that fits of what is alive at the peak of the rest.
  void relieve(std::vector<Item*>& waiting) {
    std::vector<int64_t> far_bytes(room_bytes_.size());
    const auto count = [&](const Item& item, int sign) {
      for (int64_t time = item.times.first; time < item.times.end; ++time)
        far_bytes[time] += sign * item.bytes_at(time);
    };
    for (const Item* item : waiting) count(*item, 1);
    while (true) {
      const int64_t peak_time = std::ranges::max_element(far_bytes) - far_bytes.begin();
      Item* best = nullptr;
      for (Item* item : waiting) {
        if (item->bytes_at(peak_time) > (best ? best->bytes_at(peak_time) : 0) && fits(*item)) best = item;
      }
      if (!best) return;
      take(*best);
      count(*best, -1);
      std::erase(waiting, best);
    }
  }

  // What lives through several cascades takes room from each.
  double rate(double gain_cycles, int64_t bytes, Range times) const {
    const int cascades = times.empty() ? 1 : cascade_at_[times.end - 1] - cascade_at_[times.first] + 1;
    return gain_cycles / static_cast<double>(std::max<int64_t>(bytes, 1)) / cascades;
  }

  void fill(const std::vector<Item*>& waiting) {
    struct Offer {
      bool deferred;
      double rate;
      Item* item;  // null for a buffer of weights
      size_t wish;
    };
    std::vector<Offer> offers;
    for (Item* item : waiting) {
      // Between memories of one speed, the busiest still come nearest.
      const double gain = value_preference * static_cast<double>(item->cycles.back() - item->cycles[level_]) +
                          static_cast<double>(item->accessed_bytes) / 1024;
      offers.push_back(
          {item->deferred, rate(gain, std::ranges::max(item->live_bytes), item->times), item, 0});
    }
    for (size_t index = 0; level_ == 0 && options_.buffers_weights && index < weights_.wishes().size();
         ++index) {
      const WeightBuffers::Wish& wish = weights_.wishes()[index];
      const double gain = static_cast<double>(wish.gain_cycles);
      offers.push_back({wish.only_overlaps(), rate(gain, wish.bytes, wish.times), nullptr, index});
    }
    // A buffer of weights that only overlaps a copy with work is no part of what the scheduler counted on.
    const bool has_hints = !options_.deferred.empty();
    std::ranges::stable_sort(
        offers, {}, [&](const Offer& offer) { return std::pair(has_hints && offer.deferred, -offer.rate); });
    for (const Offer& offer : offers) {
      if (!offer.item) {
        weights_.grant_if_it_fits(offer.wish, room_bytes_);
      } else if (fits(*offer.item)) {
        take(*offer.item);
      }
    }
  }

  void settle(Buffer& buffer, MemoryId memory) {
    buffer.memory = memory;
    if (buffer.kind == Buffer::Kind::rows) {
      plan_.storage[buffer.value].value().memory = memory;
      return;
    }
    for (const TaskId maker : program_.values[buffer.value].makers) {
      if (plan_.bindings[maker]) plan_.bindings[maker].value().work_memory = memory;
    }
  }

  const Program& program_;
  Plan& plan_;
  const PlaceOptions& options_;
  std::vector<Item> items_;
  WeightBuffers weights_;
  std::vector<int> cascade_at_;  // by time
  size_t level_ = 0;
  std::vector<int64_t> room_bytes_;  // in that level, by time
};

}  // namespace

Plan with_waits(const Program& program, Plan plan) {
  const Traffic traffic = traffic_of(program, plan);
  for (const TaskId task : running_tasks(plan))
    plan.bindings[task].value().cycles = traffic.task_cycles[task];
  return plan;
}

Plan place(const Program& program, Plan plan, const PlaceOptions& options) {
  Placer(program, plan, options).run();
  return with_waits(program, std::move(plan));
}

}  // namespace snugc
