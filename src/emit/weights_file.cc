#include "emit/weights_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <future>

#include "base/progress.h"
#include "base/text.h"
#include "emit/byte_order.h"
#include "emit/parts.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace snugc {
namespace {

constexpr std::string_view magic = "SNUGCWTS";
constexpr uint32_t format_version = 2;
constexpr uint32_t updatable_flag = 1;
constexpr int64_t checksum_at = 40;
constexpr int64_t header_bytes = 44;
constexpr int64_t quantization_bytes = 8;
// Enough to keep the writer busy while a recipe makes its largest tile.
constexpr int64_t piece_bytes = 2 << 20;
constexpr size_t queued_pieces = 8;

using Digest = std::array<uint8_t, sizeof(XXH128_canonical_t)>;

class Hasher {
 public:
  Hasher() { XXH3_128bits_reset(&state_); }
  void add(const void* bytes, size_t count) { XXH3_128bits_update(&state_, bytes, count); }

  Digest digest() const {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(&state_));
    return std::to_array(canonical.digest);
  }

 private:
  XXH3_state_t state_{};
};

// Comments are left out, since a retrained model may name its tensors anew.
Digest fingerprint_of(const std::vector<GeneratedFile>& code) {
  Hasher hasher;
  for (const GeneratedFile& file : code) {
    const std::string text = text_of(file);
    for (size_t at = 0; at < text.size();) {
      const size_t comment = std::min(text.find("/*", at), text.size());
      hasher.add(&text[at], comment - at);
      at = std::min(text.find("*/", comment), text.size()) + 2;
    }
  }
  return hasher.digest();
}

template <typename T>
void append_bytes(std::vector<uint8_t>& bytes, const T& value) {
  const auto* first = reinterpret_cast<const uint8_t*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof value);
}

std::vector<uint8_t> head_of(const Module& module, const Digest& fingerprint) {
  std::vector<uint8_t> bytes(magic.begin(), magic.end());
  append_bytes(bytes, format_version);
  append_bytes(bytes, module.weights.updatable ? updatable_flag : 0);
  append_bytes(bytes, module.plan.memories[constant_memory].bytes);
  append_bytes(bytes, fingerprint);
  bytes.resize(header_bytes);
  if (!module.weights.updatable) return bytes;
  for (const std::vector<Port>* ports : {&module.program.inputs, &module.program.outputs}) {
    for (const Port& port : *ports) {
      const Quantization& quantization = module.graph.tensors[port.tensor].quantization;
      append_bytes(bytes, quantization.scales.size() == 1 ? quantization.scale() : 0.0F);
      append_bytes(bytes, quantization.zero_point);
    }
  }
  return bytes;
}

// The header and the seal both hold a checksum of what lies between them. Code that is not updatable must
// know it too, and so is best written after the file.
class WeightsFile {
 public:
  WeightsFile(const Module& module, const Digest& fingerprint) : header_(head_of(module, fingerprint)) {
    const Constant image = as_stored(module, constants_image(module.plan));
    const int64_t head_bytes = std::ssize(header_);
    content_ =
        joined_constant({owned_constant(std::vector(header_.begin() + header_bytes, header_.end())),
                         part_of(image, head_bytes, image.size_bytes() - head_bytes - weights_seal_bytes)});
    header_.resize(checksum_at);
  }

  // The part of it that this code can tell in advance.
  std::vector<uint8_t> known_header(bool is_updatable) {
    std::vector<uint8_t> bytes = header_;
    if (!is_updatable) append_bytes(bytes, checksum_ ? *checksum_ : write_content(nullptr));
    return bytes;
  }

  void write(std::ostream& out) {
    out << as_text(header_) << std::string(weights_seal_bytes, '\0');
    std::vector<uint8_t> seal;
    append_bytes(seal, write_content(&out));
    out << as_text(seal);
    out.seekp(checksum_at) << as_text(seal);
  }

 private:
  // Pieces are made while earlier ones are hashed and written.
  uint32_t write_content(std::ostream* out) {
#ifdef __GLIBC__
    malloc_trim(0);  // a new thread would not reuse what the planner has freed
#endif
    Progress progress("Writing the weights", content_.size_bytes());
    XXH32_state_t hasher{};
    XXH32_reset(&hasher, 0);
    const auto put = [&](std::span<const uint8_t> bytes) {
      XXH32_update(&hasher, bytes.data(), bytes.size());
      if (out != nullptr) out->write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
      progress.advance(std::ssize(bytes));
    };
    std::array<std::vector<uint8_t>, queued_pieces> pieces;
    std::array<std::shared_future<void>, queued_pieces> written;
    std::shared_future<void> latest;
    for (int64_t at = 0; at < content_.size_bytes(); at += piece_bytes) {
      const size_t place = at / piece_bytes % queued_pieces;
      if (written[place].valid()) written[place].get();
      pieces[place].resize(std::min(piece_bytes, content_.size_bytes() - at));
      content_.read(at, pieces[place]);
      const auto put_in_turn = [&, place](std::shared_future<void> previous) {
        if (previous.valid()) std::exchange(previous, {}).get();
        put(pieces[place]);
      };
      latest = written[place] = std::async(std::launch::async, put_in_turn, latest);
    }
    if (latest.valid()) latest.get();
    return checksum_.emplace(XXH32_digest(&hasher));
  }

  std::vector<uint8_t> header_;  // without the checksum
  Constant content_;
  std::optional<uint32_t> checksum_;
};

std::string byte_list(std::span<const uint8_t> bytes) {
  std::vector<std::string> numbers;
  for (const uint8_t byte : bytes) numbers.push_back(fmt::format("0x{:02x}", byte));
  return wrapped(numbers, 6);
}

std::string check_function(const Module& module, WeightsFile& file) {
  std::string code = fmt::format(R"(
/* The header and the seal hold the same checksum only if they come from the same version of the file. */
static int weights_belong(const uint8_t *weights) {{
  static const uint8_t header[] = {{
{0}  }};
  return weights && (uintptr_t)weights % {1} == 0 && memcmp(weights, header, sizeof header) == 0 &&
         memcmp(weights + {2}, weights + SNUG_WEIGHTS_BYTES - 4, 4) == 0;
}}

static uint32_t word_at(const uint8_t *at) {{
  return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}}

static uint32_t rotated(uint32_t word, int bits) {{ return word << bits | word >> (32 - bits); }}

/* XXH32, of whole words. */
static uint32_t checksum(const uint8_t *at, size_t bytes) {{
  const uint32_t p1 = 0x9e3779b1u, p2 = 0x85ebca77u, p3 = 0xc2b2ae3du, p4 = 0x27d4eb2fu, p5 = 0x165667b1u;
  const uint8_t *const end = at + bytes;
  uint32_t lanes[4] = {{p1 + p2, p2, 0, 0 - p1}};
  while (end - at >= 16) {{
    for (int i = 0; i < 4; i++, at += 4) lanes[i] = rotated(lanes[i] + word_at(at) * p2, 13) * p1;
  }}
  uint32_t sum = rotated(lanes[0], 1) + rotated(lanes[1], 7) + rotated(lanes[2], 12) + rotated(lanes[3], 18);
  sum = (bytes < 16 ? p5 : sum) + (uint32_t)bytes;
  for (; at != end; at += 4) sum = rotated(sum + word_at(at) * p3, 17) * p4;
  sum = (sum ^ sum >> 15) * p2;
  sum = (sum ^ sum >> 13) * p3;
  return sum ^ sum >> 16;
}}

int snug_check_weights(const void *weights, size_t bytes) {{
  const uint8_t *const file = weights;
  if (bytes < SNUG_WEIGHTS_BYTES || !weights_belong(file)) return SNUG_ERROR_WEIGHTS;
  return checksum(file + {3}, SNUG_WEIGHTS_BYTES - {3} - 4) == word_at(file + {2}) ? 0 : SNUG_ERROR_WEIGHTS;
}}
)",
                                 byte_list(file.known_header(module.weights.updatable)), word_bytes,
                                 checksum_at, header_bytes);
  if (!module.weights.updatable) return code;
  return code + fmt::format(R"(
static snug_quantization port_quantization(const snug_context *context, int port, int exists) {{
  snug_quantization quantization = {{0, 0}};
  if (!exists) return quantization;
  const uint8_t *const at = (const uint8_t *)context->weights + {} + port * {};
  const uint32_t words[] = {{word_at(at), word_at(at + 4)}};
  memcpy(&quantization, words, sizeof quantization);
  return quantization;
}}

snug_quantization snug_input_quantization(const snug_context *context, int index) {{
  return port_quantization(context, index, index >= 0 && index < SNUG_INPUT_COUNT);
}}

snug_quantization snug_output_quantization(const snug_context *context, int index) {{
  return port_quantization(context, SNUG_INPUT_COUNT + index, index >= 0 && index < SNUG_OUTPUT_COUNT);
}}
)",
                            header_bytes, quantization_bytes);
}

int64_t alignment_bytes(const Module& module) {
  const Memory& memory = module.plan.memories[constant_memory];
  return memory.start_alignment_bytes();
}

std::string stub(const Module& module) {
  const Memory& memory = module.plan.memories[constant_memory];
  const std::string code = with_prefix(
      fmt::format(
          R"(/* Assemble it with -DSNUG_LINK_WEIGHTS, and with -Wa,-I and this folder. Without the macro it is empty. */
#ifdef SNUG_LINK_WEIGHTS
#ifndef SNUG_{0}_SECTION
#define SNUG_{0}_SECTION "@section@"
#endif
#ifndef SNUG_{0}_ALIGNMENT
#define SNUG_{0}_ALIGNMENT {1}
#endif
#ifdef __APPLE__
#define snug_weights_file _snug_weights_file
  .const
#else
  .section SNUG_{0}_SECTION, "a"
#endif
  .balign SNUG_{0}_ALIGNMENT
  .global snug_weights_file
snug_weights_file:
  .incbin "@name@.weights"
#ifdef __ELF__
  .size snug_weights_file, . - snug_weights_file
#endif
#endif
#if defined __ELF__ && (defined __linux__ || defined __clang__)
  .section .note.GNU-stack, "", %progbits
#endif
)",
          to_upper(memory.name), alignment_bytes(module)),
      module.name);
  const std::string section =
      memory.spec.section.empty() ? ".rodata." + module.name + "_weights" : memory.spec.section;
  return banner(module, "links the weights file into a program") +
         replace_all(replace_all(code, "@section@", section), "@name@", module.name);
}

}  // namespace

int64_t weights_head_bytes(const Module& module) {
  const int64_t ports = std::ssize(module.program.inputs) + std::ssize(module.program.outputs);
  return header_bytes + (module.weights.updatable ? ports * quantization_bytes : 0);
}

std::string weights_macros(const Module& module) {
  if (!module.weights.in_file) return "";
  return fmt::format("\n#define SNUG_WEIGHTS_BYTES {}\n#define SNUG_WEIGHTS_ALIGNMENT {}\n",
                     module.plan.memories[constant_memory].bytes, alignment_bytes(module));
}

std::string weights_declarations(const Module& module) {
  if (!module.weights.in_file) return "";
  std::string code = R"(
/* Reads all of a weights file, as after a download: 0 if it is whole and this code's, else SNUG_ERROR_WEIGHTS.
 * `bytes` is how many can be read there. snug_init() reads only its two ends. */
int snug_check_weights(const void *weights, size_t bytes);

/* The weights file, if the assembly stub links it in. */
extern const uint8_t snug_weights_file[];
)";
  if (!module.weights.updatable) return code;
  return code + R"(
/* real = scale * (stored - zero_point), as the weights file gives it. The scale is 0 where there is none. */
typedef struct {
  float scale;
  int32_t zero_point;
} snug_quantization;
snug_quantization snug_input_quantization(const snug_context *context, int index);
snug_quantization snug_output_quantization(const snug_context *context, int index);
)";
}

std::vector<GeneratedFile> files_with_weights(const Module& module, const std::vector<GeneratedFile>& code) {
  const auto file = std::make_shared<WeightsFile>(module, fingerprint_of(code));
  return {{module.name + ".weights", [file](std::ostream& out) { file->write(out); }},
          {module.name + ".c",
           [module, file](std::ostream& out) { out << api_source(module, check_function(module, *file)); }},
          text_file(module.name + "_weights.S", stub(module))};
}

}  // namespace snugc
