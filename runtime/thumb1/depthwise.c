#include "thumb1/depthwise.h"

void snug_thumb1_depthwise(const snug_thumb1_depthwise_params *p, const snug_call *call) {
  int32_t sums[SNUG_THUMB1_DEPTHWISE_SUMS];
  const int8_t *rows[SNUG_THUMB1_MOST_LINES + 1];
  snug_thumb1_lines lines;
  snug_thumb1_results results;
  lines.step_bytes = p->input_channels, results.pixel_bytes = p->channels;
  lines.sums = sums, lines.rows = rows;

  int8_t *output = call->output;
  for (int32_t left = call->row_count, y = call->first_row, image_row = 0; left > 0; --left, ++y) {
    if (y >= p->y.out) image_row += y / p->y.out * p->y.in, y %= p->y.out;
    const uint8_t *filters = call->weights + p->channels * SNUG_THUMB1_RECORD_BYTES;
    int32_t count = 0;
    for (int32_t line = 0; line < p->y.size; ++line) {
      const int32_t row = y * p->y.stride - p->y.pad + line * p->y.dilation;
      if (row < 0) {
        filters += p->line_bytes;
      } else if (row < p->y.in) {
        rows[count++] = snug_thumb1_row(call, image_row + row);
      }
    }
    rows[count] = NULL;
    lines.skip_bytes = (p->y.size - count) * p->line_bytes;

    for (const snug_thumb1_segment *segment = p->segments; segment->repeats; ++segment) {
      results.pixels = segment->pixels;
      for (int32_t repeat = 0; repeat < segment->repeats; ++repeat, output += segment->pixels * p->channels) {
        lines.offset_bytes = segment->offset_bytes + repeat * segment->repeat_bytes;
        for (int32_t channel = 0, group_left = p->group_channels; channel < p->channels;) {
          const int32_t channels = snug_thumb1_min(segment->block_channels, group_left);
          results.sums_end = lines.sums_end = sums + channels * segment->pixels;
          results.records = call->weights + channel * SNUG_THUMB1_RECORD_BYTES;
          lines.weights = filters + channel * p->filter_bytes;
          segment->slide(&lines);
          p->finish(sums, output + channel, &results);
          channel += channels, group_left -= channels;
          if (p->input_channels == p->channels) lines.offset_bytes += channels;
          if (group_left == 0) group_left = p->group_channels, ++lines.offset_bytes;
        }
      }
    }
  }
}
