#include "simulator.h"

#include <string.h>

#include "platform.h"
#include "weight_decoder.h"

/* clang-format off */
enum { STOP = 0, IRQ = 1, CONV = 2, DEPTHWISE = 3, POOL = 5, ELEMENTWISE = 6,
       DMA_START = 0x10, DMA_WAIT = 0x11, KERNEL_WAIT = 0x12, PMU_MASK = 0x13 };
enum { MAX_POOL, AVERAGE_POOL, REDUCE_SUM };
enum { MUL, ADD, SUB, MIN, MAX, LRELU, ABS, CLZ, SHR, SHL };

/* Registers that one word sets are numbered by its code. Those that two words set are numbered below 0x100. */
enum { IFM_BASES = 0x00, OFM_BASES = 0x10, WEIGHT_BASE = 0x20, SCALE_BASE = 0x22, OFM_SCALE = 0x24, OPA_SCALE = 0x25,
       OPB_SCALE = 0x26, DMA_SOURCE = 0x30, DMA_TARGET = 0x31, DMA_LENGTH = 0x32, IFM2_BASES = 0x80, WEIGHT1_BASE = 0x90,
       SCALE1_BASE = 0x92,
       IFM = 0x100, PAD_TOP = 0x100, PAD_LEFT, PAD_RIGHT, PAD_BOTTOM, IFM_DEPTH, IFM_PRECISION, IFM_UPSCALE = 0x107,
       IFM_ZERO_POINT = 0x109, IFM_BANKS_END = 0x10d,
       OFM = 0x110, OFM_WIDTH, OFM_HEIGHT, OFM_DEPTH, OFM_PRECISION, BLOCK_WIDTH, BLOCK_HEIGHT, BLOCK_DEPTH, OFM_ZERO_POINT,
       KERNEL_WIDTH = 0x120, KERNEL_HEIGHT, KERNEL_STRIDE, PARALLEL_MODE, ACC_FORMAT, ACTIVATION, ACTIVATION_MIN,
       ACTIVATION_MAX, WEIGHT_REGION, SCALE_REGION, ACC_BANKS_START = 0x12d, BLOCKDEP = 0x12f,
       DMA_SOURCE_REGION, DMA_TARGET_REGION,
       IFM2 = 0x180, IFM2_BROADCAST = 0x180, IFM2_SCALAR, IFM2_PRECISION = 0x185, IFM2_ZERO_POINT = 0x189,
       IFM2_BANKS_START = 0x18d, REGISTERS = 0x200 };
/* From IFM, OFM and IFM2. */
enum { TILE_WIDTH = 0xa, TILE_HEIGHTS = 0xb, MAP_REGION = 0xf };
/* clang-format on */

enum { BANK_BYTES = 1024, TABLE_BYTES = 2048, MOST_SPANS = 20, IN_FLIGHT = 2 };

/* ---- The machine ---- */

typedef struct {
  uintptr_t first, end;
  int is_written;
} span;

/* What a copy or an operation touches. */
typedef struct {
  span spans[MOST_SPANS];
  int count;
} footprint;

typedef struct {
  footprint items[IN_FLIGHT]; /* the newest first */
  int count;
} queue;

static struct {
  const simulator_region *regions;
  int is_u65, cores, macs, banks;
  uint64_t registers[REGISTERS]; /* a parameter lies above its second word */
  uint8_t is_set[REGISTERS];
  uint8_t table[TABLE_BYTES], has_table[TABLE_BYTES / 16];
  footprint now;
  queue operations, copies;
} npu;

static uint64_t whole_register(int number) {
  require(npu.is_set[number], "the NPU reads a register that was never set");
  return npu.registers[number];
}
static int reg(int number) { return (int)(whole_register(number) & 0x7fffffff); }

static int divide_up(int a, int b) { return (a + b - 1) / b; }
static int round_up(int a, int b) { return divide_up(a, b) * b; }
static int least(int a, int b) { return a < b ? a : b; }

static void touch(const uint8_t *start, int64_t bytes, int is_written) {
  npu.now.spans[npu.now.count++] = (span){(uintptr_t)start, (uintptr_t)(start + bytes), is_written};
}

static uint8_t *claim(int region, int64_t offset, int64_t bytes, int is_written) {
  require(
      region < SIMULATOR_REGIONS && offset >= 0 && (uint64_t)(offset + bytes) <= npu.regions[region].bytes,
      "the NPU goes outside a region");
  require(!is_written || region != 0, "the NPU writes to its constants");
  touch(npu.regions[region].start + offset, bytes, is_written);
  return npu.regions[region].start + offset;
}

static void require_apart(const queue *others, const char *fault) {
  for (const footprint *other = others->items; other < others->items + others->count; other++) {
    for (const span *a = other->spans; a < other->spans + other->count; a++) {
      for (const span *b = npu.now.spans; b < npu.now.spans + npu.now.count; b++) {
        require(!(a->is_written || b->is_written) || a->end <= b->first || b->end <= a->first, fault);
      }
    }
  }
}

static void enqueue(queue *running, int most) {
  running->items[1] = running->items[0];
  running->items[0] = npu.now;
  running->count = least(running->count + 1, most);
}

static void copy(void) {
  const int source_region = reg(DMA_SOURCE_REGION), target_region = reg(DMA_TARGET_REGION);
  const int source = reg(DMA_SOURCE), target = reg(DMA_TARGET), bytes = reg(DMA_LENGTH),
            is_table = target_region >> 8;
  require(source_region < 0x100 && target_region < 0x200, "strided copies are not simulated");
  require(bytes > 0 && (npu.is_u65 || (source | target | bytes) % 16 == 0), "a copy is misaligned");
  const uint8_t *from = claim(source_region, source, bytes, 0);
  if (is_table) {
    const int first = target - (npu.banks * BANK_BYTES - TABLE_BYTES);
    require((target | bytes) % 16 == 0 && first >= 0 && first + bytes <= TABLE_BYTES,
            "a table is copied to the wrong banks");
    touch(npu.table + first, bytes, 1);
    memcpy(npu.table + first, from, (size_t)bytes);
    memset(npu.has_table + first / 16, 1, (size_t)bytes / 16);
  } else {
    memmove(claim(target_region, target, bytes, 1), from, (size_t)bytes);
  }
  require_apart(&npu.operations, "a copy does not wait for an operation");
  enqueue(&npu.copies, npu.is_u65 ? 2 : 1);
}

/* ---- Feature maps ---- */

typedef struct {
  int height, width, depth;
  int size, is_signed, zero_point;
  int tile_width, tile_heights[2];
  uint8_t *tiles[4];
  ptrdiff_t row_stride, pixel_stride, brick_stride;
} feature_map;

static int as_number(const feature_map *map, int bits) { return map->is_signed ? (int16_t)bits : bits; }
static ptrdiff_t channel_offset(const feature_map *map, int channel) {
  return channel / 16 * map->brick_stride + (ptrdiff_t)(channel % 16) * map->size;
}

static feature_map format_of(int which) {
  const int precision = reg(which == OFM ? OFM_PRECISION : which == IFM ? IFM_PRECISION : IFM2_PRECISION);
  feature_map map = {.size = 1 << (precision >> (which == OFM ? 1 : 2) & 3), .is_signed = precision & 1};
  map.zero_point = as_number(&map, reg(which == OFM   ? OFM_ZERO_POINT
                                       : which == IFM ? IFM_ZERO_POINT
                                                      : IFM2_ZERO_POINT));
  map.brick_stride = precision >> 6 & 1;
  return map;
}

static feature_map open_map(int which, int height, int width, int depth) {
  const int bases = which == OFM ? OFM_BASES : which == IFM ? IFM_BASES : IFM2_BASES;
  feature_map map = format_of(which);
  const int is_bricks = map.brick_stride != 0, unit = is_bricks ? 16 : map.size;
  map.height = height, map.width = width, map.depth = depth;
  map.pixel_stride = is_bricks ? 16 * map.size : (int32_t)whole_register(bases + 4);
  map.row_stride = (int32_t)whole_register(bases + 5);
  map.brick_stride = is_bricks ? (int32_t)whole_register(bases + 6) : 16 * map.size;
  map.tile_width = reg(which + TILE_WIDTH) + 1;
  for (int tile = 0; tile < 4; tile++) {
    const int split = map.tile_heights[tile % 2] = reg(which + TILE_HEIGHTS + tile % 2) + 1;
    const int rows = tile < 2 ? least(height, split) : height - split;
    const int columns = tile % 2 ? width - map.tile_width : least(width, map.tile_width);
    if (rows <= 0 || columns <= 0) continue;
    const int base = reg(bases + tile);
    require((base | map.row_stride | map.pixel_stride | map.brick_stride) % unit == 0,
            "a feature map is misaligned");
    const int64_t down = (int64_t)(rows - 1) * map.row_stride,
                  across = (int64_t)(columns - 1) * map.pixel_stride;
    const int64_t before = (down < 0 ? -down : 0) + (across < 0 ? -across : 0);
    const int64_t after = before + down + across + channel_offset(&map, depth - 1) + map.size;
    map.tiles[tile] = claim(reg(which + MAP_REGION), base - before, before + after, which == OFM) + before;
  }
  return map;
}

static uint8_t *pixel_at(const feature_map *map, int y, int x) {
  const int right = x >= map->tile_width, below = y >= map->tile_heights[right];
  return map->tiles[2 * below + right] + (y - below * map->tile_heights[right]) * map->row_stride +
         (x - right * map->tile_width) * map->pixel_stride;
}

static int64_t little_endian(const uint8_t *bytes, int size, int is_signed) {
  int64_t value = is_signed ? (int8_t)bytes[size - 1] : bytes[size - 1];
  while (--size > 0) value = value * 256 + bytes[size - 1];
  return value;
}

static int64_t load(const feature_map *map, const uint8_t *pixel, int channel) {
  return little_endian(pixel + channel_offset(map, channel), map->size, map->is_signed) - map->zero_point;
}

/* ---- An operation ---- */

typedef struct {
  int taps, stride, dilation, before, after;
  int extent; /* of the input, after any upscaling */
} axis;

static struct {
  int command, mode;
  feature_map input, second, output;
  int has_second, has_scalar, upscale, is_kernel_first, rounding, is_scaled;
  axis y, x;
  int64_t lowest, highest, zero_point; /* of the result */
  int64_t index_origin;
  int index_size;
  const uint8_t *table;
} op;

static int64_t rescale(int64_t value, uint64_t scale, int shift, int rounding) {
  require(rounding == 0 || rounding == 2, "rounding by truncation is not simulated");
  uint64_t sum = (uint64_t)value * scale + ((uint64_t)1 << shift >> 1);
  if (rounding == 0 && shift > 31) sum += (uint64_t)(value < 0 ? -(1 << 30) : 1 << 30);
  return (int64_t)sum >> shift;
}

/* A 32-bit operand of an elementwise operation takes only the shift. */
static int64_t scale_result(int64_t value) {
  if (!op.is_scaled) return value;
  const uint64_t both = whole_register(OFM_SCALE);
  return rescale(value, op.command == ELEMENTWISE && op.input.size == 4 ? 1 : (uint32_t)both,
                 (int)(both >> 32 & 63), op.rounding);
}

static void store(int y, int x, int channel, int64_t value) {
  value += op.zero_point;
  value = value < op.lowest ? op.lowest : value > op.highest ? op.highest : value;
  if (op.table && op.index_size == 1) {
    value = little_endian(op.table + (value - op.index_origin) * op.output.size, op.output.size, 1);
  } else if (op.table) {
    const int64_t index = value - op.index_origin;
    const uint8_t *piece = op.table + index / 128 * 4;
    value = little_endian(piece, 2, 1) + ((little_endian(piece + 2, 2, 1) * (index % 128) + 64) >> 7);
  }
  uint8_t *bytes = pixel_at(&op.output, y, x) + channel_offset(&op.output, channel);
  for (int i = 0; i < op.output.size; i++) bytes[i] = (uint8_t)((uint64_t)value >> 8 * i);
}

static void open_activation(void) {
  const int function = reg(ACTIVATION) & 31, range = reg(ACTIVATION) >> 12;
  const int size = op.index_size = range == 0 ? op.output.size : range == 5 ? 2 : 1;
  const int is_signed = range == 0 ? op.output.is_signed : range != 2;
  op.index_origin = op.lowest = is_signed ? -((int64_t)1 << (8 * size - 1)) : 0;
  op.highest = op.lowest + ((int64_t)1 << 8 * size) - 1;
  op.zero_point = 0;
  if (size < 4) {
    const int low = as_number(&op.output, reg(ACTIVATION_MIN)),
              high = as_number(&op.output, reg(ACTIVATION_MAX));
    if (low > op.lowest) op.lowest = low;
    if (high < op.highest) op.highest = high;
    op.zero_point = op.output.zero_point;
  }
  op.table = NULL;
  if (function != 0) {
    require(function >= 16, "the built-in tanh and sigmoid are not simulated");
    const int first = (function - 16) * 256, bytes = size == 1 ? 256 * op.output.size : TABLE_BYTES;
    require(size < 4 && first + bytes <= TABLE_BYTES &&
                !memchr(npu.has_table + first / 16, 0, (size_t)bytes / 16),
            "an operation's table is not there");
    touch(op.table = npu.table + first, bytes, 0);
  } else if (npu.banks == 16) {
    touch(npu.table, TABLE_BYTES, 1);
    memset(npu.has_table, 0, sizeof npu.has_table);
  }
}

static int span_of(const axis *along) { return (along->taps - 1) * along->dilation + 1; }

static axis open_axis(int is_y, int outputs) {
  axis along = {1, 1, 1, 0, 0, outputs};
  if (op.command == ELEMENTWISE) return along;
  const int bits = reg(KERNEL_STRIDE);
  along.stride = 1 + (bits >> is_y & 1) + 2 * (bits >> (is_y ? 9 : 6) & 7);
  along.dilation = 1 + (bits >> (3 + is_y) & 1);
  along.taps = divide_up(reg(is_y ? KERNEL_HEIGHT : KERNEL_WIDTH) + 1, along.dilation);
  along.before = reg(is_y ? PAD_TOP : PAD_LEFT);
  along.after = reg(is_y ? PAD_BOTTOM : PAD_RIGHT);
  along.extent = (outputs - 1) * along.stride + span_of(&along) - along.before - along.after;
  require(along.extent > 0 && along.stride <= 3 && along.before <= 127 && along.after <= 128 && !(bits & 32),
          "a window is beyond the NPU");
  return along;
}

static int sums_depth(void) { return op.command == CONV || (op.command == POOL && op.mode == REDUCE_SUM); }
static int slice_depth(void) { return op.is_kernel_first || op.input.size == 2 ? 16 : 32; }

static int block_inputs(const axis *along, int outputs, int unit) {
  const int reach = (outputs - 1) * along->stride + least(span_of(along), 8) + (op.upscale == 1);
  return round_up(divide_up(reach, op.upscale ? 2 : 1), unit);
}

static void check_banks(void) {
  const int height = reg(BLOCK_HEIGHT) + 1, width = reg(BLOCK_WIDTH) + 1, depth = reg(BLOCK_DEPTH) + 1;
  const int unit_height = npu.macs == 256 ? 2 : 1, unit_width = npu.macs >= 128 ? 2 : 1,
            is_wide = reg(ACC_FORMAT) == 1;
  require(height % unit_height == 0 && width % unit_width == 0 && depth % (npu.macs == 32 ? 4 : 8) == 0 &&
              height <= 32 && width <= 64 && depth <= 128 && (depth % 16 == 0 || depth >= op.output.depth),
          "a block has a size that the NPU lacks");
  const int input_depth =
      sums_depth() ? round_up(least(op.input.depth, slice_depth()), op.input.size == 2 ? 4 : 8) : depth;
  const int input_bytes = block_inputs(&op.y, height, unit_height) * block_inputs(&op.x, width, unit_width) *
                          round_up(input_depth * op.input.size, 8);
  const int input_banks = round_up(2 * divide_up(input_bytes, BANK_BYTES),
                                   (npu.macs == 32 ? 2 : npu.macs / 32) * (op.input.size == 4 ? 2 : 1));
  const int sum_rows = unit_height == 2 && op.output.height == 1 && span_of(&op.y) == 1 ? 1 : height;
  const int granule = npu.macs == 32 ? 4 : npu.macs / 16 + 4 * is_wide;
  const int sum_banks =
      round_up(2 * divide_up(sum_rows * width * round_up(depth, 8) * (4 + is_wide), BANK_BYTES), granule);
  const int end = npu.banks - (op.table || npu.banks > 16 ? 2 : 0), inputs_end = reg(IFM_BANKS_END),
            sums = reg(ACC_BANKS_START);
  const int has_two = op.has_second && !op.has_scalar, last_start = has_two ? reg(IFM2_BANKS_START) : 2;
  require(last_start >= 2 + has_two * input_banks && last_start + input_banks <= inputs_end &&
              inputs_end <= sums && sums + (op.command == ELEMENTWISE ? 0 : sum_banks) <= end &&
              (inputs_end | sums) % 2 == 0,
          "a block does not fit its banks");
}

/* NULL for padding, and for a zero that upscaling inserts. */
static const uint8_t *tap_at(int y, int x, int tap) {
  y = y * op.y.stride - op.y.before + tap / op.x.taps * op.y.dilation;
  x = x * op.x.stride - op.x.before + tap % op.x.taps * op.x.dilation;
  if (y < 0 || x < 0 || y >= op.y.extent || x >= op.x.extent || (op.upscale == 2 && (y | x) % 2)) return NULL;
  return op.upscale ? pixel_at(&op.input, y / 2, x / 2) : pixel_at(&op.input, y, x);
}

static int64_t pooled(int y, int x, int channel) {
  int64_t total = op.mode == MAX_POOL ? INT64_MIN : 0, count = 0;
  for (int tap = 0; tap < op.y.taps * op.x.taps; tap++) {
    const uint8_t *pixel = tap_at(y, x, tap);
    for (int c = channel; pixel && c < (op.mode == REDUCE_SUM ? op.input.depth : channel + 1); c++, count++) {
      const int64_t value = load(&op.input, pixel, c);
      total = op.mode != MAX_POOL ? total + value : value > total ? value : total;
    }
  }
  require(count > 0, "a pool sees nothing but padding");
  if (op.mode == MAX_POOL) return total;
  if (op.mode == REDUCE_SUM || !(op.y.before | op.y.after | op.x.before | op.x.after))
    return scale_result(total);
  require(op.y.taps <= 8 && op.x.taps <= 8, "a padded average is larger than 8x8");
  return (total + (total < 0 ? -count : count) / 2) / count;
}

/* Both are first made wider. One then takes the scale, and the other is halved. */
static int64_t scaled_addend(int64_t value, int which) {
  const int chosen = reg(IFM_PRECISION) >> 8 & 3, headroom = op.input.size == 1 ? 20 : 15;
  if (op.input.size == 4) return value;
  if (chosen == 0) return value * (reg(which == 1 ? OPA_SCALE : OPB_SCALE) & 0xffff);
  if (chosen != which) return value * (1 << (headroom - 1));
  const uint64_t both = whole_register(OPA_SCALE);
  return rescale(value * (1 << headroom), (uint32_t)both, ((int)(both >> 32) + headroom) & 63,
                 reg(IFM_PRECISION) >> 14);
}

static int64_t combined(int y, int x, int channel) {
  const feature_map *second = &op.second;
  int64_t a = load(&op.input, pixel_at(&op.input, y, x), channel), b = 0;
  if (op.has_second) {
    b = op.has_scalar
            ? as_number(second, reg(IFM2_SCALAR)) - second->zero_point
            : load(second, pixel_at(second, y % second->height, x % second->width), channel % second->depth);
    if (reg(IFM2_BROADCAST) & 64) {
      const int64_t first = b;
      b = a, a = first;
    }
  }
  switch (op.mode) {
    case MUL: return scale_result(a * b);
    case ADD: return scale_result(scaled_addend(a, 1) + scaled_addend(b, 2));
    case SUB: return scale_result(scaled_addend(a, 1) - scaled_addend(b, 2));
    case MIN: return a < b ? a : b;
    case MAX: return a > b ? a : b;
    case LRELU: return a < 0 ? scale_result(a) : a;
    case ABS: return scale_result(a < 0 ? -a : a);
    case SHR: return rescale(a, 1, (int)(b & 63), op.rounding);
    case SHL: return a * ((int64_t)1 << (b & 31));
    default:
      for (b = 32, a &= UINT32_MAX; a != 0; a >>= 1) b--;
      return b;
  }
}

/* ---- Convolutions ---- */

static void *workspace(size_t bytes) {
  static void *start;
  static size_t size;
  if (bytes > size) start = platform_allocate_aligned(size = bytes > size * 3 / 2 ? bytes : size * 3 / 2);
  return start;
}

/* One block's share of one core's stream, into [output][tap][input]. */
static void take_weights(int16_t *weights, int outputs, int inputs) {
  const int lanes = npu.macs == 32 ? 4 : 8, run = op.command == CONV ? 8 : 1, taps = op.y.taps * op.x.taps;
  const int part_height = 8 / op.y.dilation, part_width = 8 / op.x.dilation,
            parts_across = divide_up(op.x.taps, part_width);
  const int inner = op.command == CONV && !op.is_kernel_first ? slice_depth() : run;
  const int tap_unit = op.command == DEPTHWISE ? 4 : op.is_kernel_first ? 4 / op.input.size : 1;
  for (int slice = 0; slice < inputs; slice += slice_depth()) {
    for (int part = 0; part < divide_up(op.y.taps, part_height) * parts_across; part++) {
      const int top = part / parts_across * part_height, left = part % parts_across * part_width;
      const int columns = least(part_width, op.x.taps - left),
                part_taps = least(part_height, op.y.taps - top) * columns;
      const int padded_taps = round_up(part_taps, tap_unit), groups = divide_up(outputs, lanes);
      const int turns = divide_up(least(slice_depth(), inputs - slice), inner) * groups * padded_taps;
      for (int turn = 0; turn < turns; turn++) {
        const int tap = turn % padded_taps, place = (top + tap / columns) * op.x.taps + left + tap % columns;
        const int first_output = turn / padded_taps % groups * lanes,
                  first_input = slice + turn / padded_taps / groups * inner;
        for (int i = 0; i < inner * lanes; i++) {
          const int output = first_output + i / run % lanes,
                    input = first_input + i / run / lanes * run + i % run;
          const int weight = decoder_next(), is_real = tap < part_taps && output < outputs && input < inputs;
          require(is_real || weight == 0, "a weight of padding is not zero");
          if (is_real) weights[(output * taps + place) * inputs + input] = (int16_t)weight;
        }
      }
    }
  }
}

static const uint8_t *open_stream(int region, int base) {
  require(reg(base + 1) > 0 && (reg(base) | reg(base + 1)) % 16 == 0, "weights or scales are misaligned");
  return claim(reg(region), reg(base), reg(base + 1), 0);
}

/* As [tap][channel], for `count` channels that are `step` apart. */
static void gather(int32_t *values, int y, int x, int first, int step, int count) {
  for (int tap = 0; tap < op.y.taps * op.x.taps; tap++) {
    const uint8_t *pixel = tap_at(y, x, tap);
    for (int i = 0; i < count; i++) *values++ = pixel ? (int32_t)load(&op.input, pixel, first + i * step) : 0;
  }
}

/* The cores take alternate output channels. */
static void convolve(int core) {
  const int is_depthwise = op.command == DEPTHWISE, inputs = is_depthwise ? 1 : op.input.depth;
  const int outputs = divide_up(op.output.depth - core, npu.cores), terms = op.y.taps * op.x.taps * inputs;
  const int block = least(divide_up(reg(BLOCK_DEPTH) + 1 - core, npu.cores), outputs),
            gathered = terms * (is_depthwise ? block : 1);
  const int64_t sum_limit = (int64_t)1 << (reg(ACC_FORMAT) ? 39 : 31);
  const uint8_t *scales = open_stream(SCALE_REGION, core ? SCALE1_BASE : SCALE_BASE);
  require(!op.is_scaled && reg((core ? SCALE1_BASE : SCALE_BASE) + 1) >= 10 * outputs,
          "a convolution lacks its scales");
  decoder_open(open_stream(WEIGHT_REGION, core ? WEIGHT1_BASE : WEIGHT_BASE),
               (size_t)reg((core ? WEIGHT1_BASE : WEIGHT_BASE) + 1));
  int32_t *values =
      workspace(sizeof(int32_t) * (size_t)gathered + sizeof(int16_t) * (size_t)block * (size_t)terms);
  int16_t *weights = (void *)(values + gathered);
  for (int first = 0; first < outputs; first += block) {
    const int count = least(block, outputs - first);
    take_weights(weights, count, inputs);
    for (int position = 0; position < op.output.height * op.output.width; position++) {
      const int y = position / op.output.width, x = position % op.output.width;
      is_depthwise ? gather(values, y, x, first * npu.cores + core, npu.cores, count)
                   : gather(values, y, x, 0, 1, inputs);
      for (int output = 0; output < count; output++) {
        const int16_t *weight = weights + (ptrdiff_t)output * terms;
        const uint8_t *record = scales + (ptrdiff_t)10 * (first + output);
        int64_t sum = 0;
        for (int i = 0; is_depthwise && i < terms; i++)
          sum += (int64_t)weight[i] * values[i * count + output];
        for (int i = 0; !is_depthwise && i < terms; i++) sum += (int64_t)weight[i] * values[i];
        require(sum >= -sum_limit && sum < sum_limit, "a sum overflows");
        store(y, x, (first + output) * npu.cores + core,
              rescale(sum + little_endian(record, 5, 1), (uint64_t)little_endian(record + 5, 4, 0),
                      record[9] & 63, op.rounding));
      }
    }
  }
  require(decoder_has_ended(), "a stream has too many weights");
}

/* ---- Commands ---- */

static void open_operation(int command, int mode) {
  const int height = reg(OFM_HEIGHT) + 1, width = reg(OFM_WIDTH) + 1, depth = reg(OFM_DEPTH) + 1;
  require(mode <= (command == POOL ? (int)REDUCE_SUM : (int)SHL), "an operation has no such mode");
  require(!npu.is_u65 || reg(PARALLEL_MODE) == npu.cores - 1, "the commands are for another number of cores");
  require(reg(BLOCKDEP) <= 3, "operations overlap by too much");
  op.command = command, op.mode = mode;
  op.upscale = reg(IFM_UPSCALE);
  op.rounding = reg(OFM_PRECISION) >> 14;
  op.is_scaled = reg(OFM_PRECISION) >> 8 & 1;
  op.is_kernel_first = command != ELEMENTWISE && reg(KERNEL_STRIDE) & 4;
  op.y = open_axis(1, height);
  op.x = open_axis(0, width);
  op.output = open_map(OFM, height, width, depth);
  op.input = open_map(IFM, divide_up(op.y.extent, op.upscale ? 2 : 1),
                      divide_up(op.x.extent, op.upscale ? 2 : 1), sums_depth() ? reg(IFM_DEPTH) + 1 : depth);
  op.has_second = command == ELEMENTWISE && (mode < LRELU || mode > CLZ);
  if (op.has_second) {
    const int broadcast = reg(IFM2_BROADCAST);
    op.has_scalar = broadcast >> 7 & 1;
    op.second = op.has_scalar ? format_of(IFM2)
                              : open_map(IFM2, broadcast & 1 ? 1 : height, broadcast & 2 ? 1 : width,
                                         broadcast & 4 ? 1 : depth);
  }
  open_activation();
  check_banks();
}

static void operate(int command, int mode) {
  open_operation(command, mode);
  if (command == CONV || command == DEPTHWISE) {
    for (int core = 0; core < least(npu.cores, op.output.depth); core++) convolve(core);
  } else {
    for (int y = 0; y < op.output.height; y++) {
      for (int x = 0; x < op.output.width; x++) {
        for (int c = 0; c < op.output.depth; c++)
          store(y, x, c, command == POOL ? pooled(y, x, c) : combined(y, x, c));
      }
    }
  }
  require_apart(&npu.copies, "an operation does not wait for a copy");
  enqueue(&npu.operations, IN_FLIGHT);
}

static uint32_t word_at(const uint8_t *bytes) { return (uint32_t)little_endian(bytes, 4, 0); }

static void run_stream(const uint8_t *next, const uint8_t *end) {
  while (next < end) {
    const int code = (int)(word_at(next) & 0xffff), parameter = (int)(word_at(next) >> 16),
              is_long = code >> 8 == 0x40;
    next += is_long ? 8 : 4;
    require(next <= end, "a command is cut short");
    npu.now.count = 0;
    if (is_long || code >> 8 == 1) {
      npu.registers[code & 0x1ff] =
          is_long ? (uint64_t)parameter << 32 | word_at(next - 4) : (uint64_t)parameter;
      npu.is_set[code & 0x1ff] = 1;
    } else if (code == CONV || code == DEPTHWISE || code == POOL || code == ELEMENTWISE) {
      operate(code, parameter);
    } else if (code == DMA_START) {
      copy();
    } else if (code == DMA_WAIT || code == KERNEL_WAIT) {
      queue *running = code == DMA_WAIT ? &npu.copies : &npu.operations;
      running->count = least(running->count, parameter & 15);
    } else if (code == STOP) {
      require(next == end, "the NPU stops before its last command");
      return;
    } else {
      require(code == IRQ || code == PMU_MASK, "the NPU has no such command");
    }
  }
  require(0, "the NPU never stops");
}

void simulate(const void *payload, size_t bytes, const simulator_region regions[SIMULATOR_REGIONS]) {
  enum { CONFIGURE = 1, RUN = 2, NOTHING = 5 };
  const uint8_t *const start = payload, *const end = start + bytes, *next = start + 4;
  require(bytes >= 4 && bytes % 4 == 0 && memcmp(start, "COP1", 4) == 0,
          "a payload does not start with COP1");
  memset(&npu, 0, sizeof npu);
  npu.regions = regions;
  for (; next < end && next[0] != RUN; next += next[0] == CONFIGURE ? 12 : 4) {
    require(next[0] == NOTHING || (next[0] == CONFIGURE && end - next >= 12),
            "the driver has no such action");
    if (next[0] == NOTHING) continue;
    const int macs = 1 << (next[4] & 15);
    npu.is_u65 = next[7] >> 4;
    npu.cores = divide_up(macs, 256);
    npu.macs = least(macs, 256);
    npu.banks = macs <= 64 ? 16 : macs == 128 ? 24 : 48;
    require(npu.is_u65 <= 1 && macs >= (npu.is_u65 ? 256 : 32) && macs <= 256 << npu.is_u65 &&
                next[5] == npu.banks * npu.cores,
            "a payload is for no Ethos-U55 or U65");
  }
  require(npu.macs > 0 && next < end && (next + 4 - start) % 16 == 0,
          "a payload lacks its configuration or an aligned stream");
  require(end - next - 4 == 4 * (ptrdiff_t)(word_at(next) >> 16 | (uint32_t)next[1] << 16),
          "a stream has the wrong length");
  run_stream(next + 4, end);
}
