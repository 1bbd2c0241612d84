// A FlatBuffer's references point forward. So a new root, written before the whole old file, can refer to all
// of that file's tables, and keeps whatever they hold that our schema does not know.
#include "import/tflite/offline_plan.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "import/tflite/arena.h"
#include "import/tflite/tflite.h"

namespace snugc::tflite {
namespace {

constexpr std::string_view plan_name = "OfflineMemoryAllocation";
constexpr int32_t unplanned = -1;
constexpr int64_t word = 4;
constexpr int64_t plan_header_words = 3;
constexpr int64_t kept_alignment_bytes = 64;
// The fields of a model that we know to be references; the first is its version.
constexpr int buffers_field = 4, metadata_field = 6, known_fields = 10;

template <typename T>
uint32_t count_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}

File checked_file(const SharedBytes& model) {
  if (!is_model(model.bytes))
    fail(Fault::invalid, "--format tflite writes a TFLite model back, and this is none");
  File file = read_structure(model);
  if (std::ranges::count(file.operations, "custom 'ethos-u'", &Operation::type) > 0)
    fail(Fault::unsupported,
         "Vela has compiled this model, and its command stream depends on the plan that it has");
  for (uint32_t index = 0; index < count_of(file.model->buffers()); ++index) {
    if (file.model->buffers()->Get(index)->offset() > 1)
      fail(Fault::unsupported,
           "its constants lie outside the FlatBuffer, where TensorFlow Lite Micro does not look");
  }
  return file;
}

class Prefix {
 public:
  int64_t here() const { return std::ssize(bytes_); }

  template <typename T>
  void put(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put_text(std::string_view text) { bytes_.append(text); }
  void align(int64_t bytes, int64_t before = 0) { bytes_.resize(round_up(here() + before, bytes) - before); }

  // A reference, which point_here() later completes.
  int64_t reserve() {
    put(uint32_t{0});
    return here() - word;
  }
  void point_here(int64_t reference) { point(reference, here()); }
  void point_into_model(int64_t reference, int64_t position) {
    into_model_.emplace_back(reference, position);
  }

  // Each field takes a word. Returns where the first lies; one that is absent keeps its place.
  int64_t put_table(int64_t reference, const std::vector<bool>& present) {
    const int64_t vtable = here(), count = std::ssize(present);
    put(static_cast<uint16_t>(4 + 2 * count));
    put(static_cast<uint16_t>(word * (1 + count)));
    for (int64_t field = 0; field < count; ++field)
      put(static_cast<uint16_t>(present[field] ? word * (1 + field) : 0));
    align(word);
    point_here(reference);
    put(static_cast<int32_t>(here() - vtable));
    bytes_.resize(here() + word * count);
    return here() - word * count;
  }
  void set(int64_t position, uint32_t value) { std::memcpy(&bytes_[position], &value, sizeof value); }

  std::string finish() && {
    align(kept_alignment_bytes);
    for (const auto& [reference, position] : into_model_) point(reference, here() + position);
    return std::move(bytes_);
  }

 private:
  void point(int64_t reference, int64_t position) {
    set(reference, static_cast<uint32_t>(position - reference));
  }

  std::string bytes_;
  std::vector<std::pair<int64_t, int64_t>> into_model_;
};

// A vector of the model's own tables, with a null entry for the one that is new. Returns the reference to
// that.
int64_t put_tables(Prefix& prefix, int64_t reference, const std::vector<const void*>& tables,
                   const SharedBytes& model) {
  prefix.point_here(reference);
  prefix.put(static_cast<uint32_t>(tables.size()));
  int64_t added = 0;
  for (const void* table : tables) {
    const int64_t entry = prefix.reserve();
    if (table == nullptr) {
      added = entry;
    } else {
      prefix.point_into_model(entry, static_cast<const uint8_t*>(table) - model.bytes.data());
    }
  }
  return added;
}

// Returns where its first field lies.
int64_t put_root(Prefix& prefix, const File& file) {
  const auto& root = *reinterpret_cast<const flatbuffers::Table*>(file.model);
  const auto slot = [](int field) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
  };
  std::vector<bool> present(known_fields);
  for (int field = 0; slot(field) < flatbuffers::ReadScalar<flatbuffers::voffset_t>(root.GetVTable());
       ++field) {
    if (!root.CheckField(slot(field))) continue;
    if (field >= known_fields)
      fail(Fault::unsupported, "the model has a field that is newer than snugc, and would lose it");
    present[field] = true;
  }
  present[buffers_field] = present[metadata_field] = true;
  const int64_t reference = prefix.reserve();
  prefix.put_text("TFL3");
  const int64_t fields = prefix.put_table(reference, present);
  prefix.set(fields, file.model->version());
  for (int field = 1; field < known_fields; ++field) {
    if (!present[field] || field == buffers_field || field == metadata_field) continue;
    const int64_t position = root.GetAddressOf(slot(field)) - file.bytes.bytes.data();
    uint32_t distance = 0;
    if (position + word > std::ssize(file.bytes.bytes)) fail(Fault::invalid, "the TFLite model is corrupt");
    std::memcpy(&distance, &file.bytes.bytes[position], sizeof distance);
    prefix.point_into_model(fields + word * field, position + distance);
  }
  return fields;
}

std::vector<int32_t> plan_words(const File& file, const std::vector<ArenaUse>& uses) {
  const auto& subgraphs = *file.model->subgraphs();
  int32_t count = 0;
  for (uint32_t index = 0; index < subgraphs.size(); ++index)
    count += static_cast<int32_t>(count_of(subgraphs.Get(index)->tensors()));
  std::vector<int32_t> words = {0, static_cast<int32_t>(subgraphs.size()), count};
  words.resize(words.size() + count, unplanned);
  for (const ArenaUse& use : uses) {
    if (!use.tensor || !use.offset_bytes) continue;
    if (*use.offset_bytes + use.bytes > INT32_MAX)
      fail(Fault::unsupported, "the arena would take 2 GiB or more");
    words[plan_header_words + *use.tensor] = static_cast<int32_t>(*use.offset_bytes);
  }
  return words;
}

}  // namespace

std::vector<ArenaUse> arena_uses(const SharedBytes& model) {
  const File file = checked_file(model);
  std::vector<ArenaUse> uses = trace_arena(file);
  for (uint32_t index = 0; index < count_of(file.model->metadata()); ++index) {
    const schema::Metadata& entry = *file.model->metadata()->Get(index);
    if (entry.name() == nullptr || entry.name()->str() != plan_name ||
        entry.buffer() >= count_of(file.model->buffers()))
      continue;
    const auto* plan = file.model->buffers()->Get(entry.buffer())->data();
    for (ArenaUse& use : uses) {
      const int64_t at = word * (plan_header_words + use.tensor.value_or(0));
      int32_t offset_bytes = unplanned;
      if (use.tensor && at + word <= count_of(plan)) std::memcpy(&offset_bytes, plan->Data() + at, word);
      if (offset_bytes >= 0) use.offset_bytes = offset_bytes;
    }
  }
  return uses;
}

std::string offline_plan_prefix(const SharedBytes& model, const std::vector<ArenaUse>& uses) {
  const File file = checked_file(model);
  std::vector<const void*> buffers, metadata;
  for (uint32_t index = 0; index < count_of(file.model->buffers()); ++index)
    buffers.push_back(file.model->buffers()->Get(index));
  if (buffers.empty()) fail(Fault::invalid, "the model lacks the empty buffer that its tensors refer to");
  for (uint32_t index = 0; index < count_of(file.model->metadata()); ++index) {
    const schema::Metadata* entry = file.model->metadata()->Get(index);
    if (entry->name() == nullptr || entry->name()->str() != plan_name) metadata.push_back(entry);
  }
  buffers.push_back(nullptr);
  metadata.push_back(nullptr);

  Prefix prefix;
  const int64_t root = put_root(prefix, file);
  const int64_t new_buffer = put_tables(prefix, root + word * buffers_field, buffers, model);
  const int64_t new_entry = put_tables(prefix, root + word * metadata_field, metadata, model);
  const int64_t data = prefix.put_table(new_buffer, {true});
  const int64_t entry = prefix.put_table(new_entry, {true, true});
  prefix.set(entry + word, static_cast<uint32_t>(buffers.size() - 1));
  prefix.point_here(entry);
  prefix.put(static_cast<uint32_t>(plan_name.size()));
  prefix.put_text(plan_name);
  prefix.put('\0');

  const std::vector<int32_t> words = plan_words(file, uses);
  prefix.align(16, word);
  prefix.point_here(data);
  prefix.put(static_cast<uint32_t>(word * words.size()));
  for (const int32_t value : words) prefix.put(value);
  return std::move(prefix).finish();
}

}  // namespace snugc::tflite
