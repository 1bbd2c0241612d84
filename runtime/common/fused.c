#include "common/fused.h"

#include "common/copy.h"

typedef struct {
  const snug_fused_params *p;
  const snug_call *call;
  int8_t *staging;
  /* The call of a stage, whose one input is contiguous. */
  snug_call inner;
  snug_rows rows;
  const uint8_t *input;
} snug_fusion;

static void snug_run_stage(snug_fusion *f, const snug_stage *stage, const int8_t *in, int32_t row_bytes,
                           int32_t rows, int8_t *out) {
  f->input = (const uint8_t *)in;
  f->rows.row_bytes = (uint32_t)row_bytes;
  f->inner.row_count = rows;
  f->inner.output = out;
  f->inner.weights = f->call->weights + stage->weights;
  stage->run(stage->params, &f->inner);
}

static void snug_gather_patches(const snug_fusion *f, int32_t row, int32_t first, int32_t end) {
  const snug_axis *y = &f->p->first_window.y, *x = &f->p->first_window.x;
  const int32_t pixel = f->p->in_bytes, line_bytes = x->size * pixel;
  const snug_taps rows = snug_taps_at(y, row);
  snug_fill_bytes(f->staging, f->p->in_zero_point, (end - first) * y->size * line_bytes);
  for (int32_t ty = rows.first; ty < rows.end; ty++) {
    const int8_t *line = snug_row(f->call, 0, rows.origin + ty * y->dilation);
    int8_t *to = f->staging + ty * line_bytes;
    for (int32_t column = first; column < end; column++, to += y->size * line_bytes) {
      const snug_taps columns = snug_taps_at(x, column);
      const int32_t joined = x->dilation == 1 ? columns.end - columns.first : 1;
      for (int32_t tx = columns.first; tx < columns.end; tx += joined) {
        snug_copy_bytes(to + tx * pixel, line + (columns.origin + tx * x->dilation) * pixel, joined * pixel);
      }
    }
  }
}

/* Columns [first, end) of one row of the first layer. */
static void snug_run_first(snug_fusion *f, int32_t row, int32_t first, int32_t end, int8_t *out) {
  const snug_fused_params *p = f->p;
  if (p->gathers) {
    snug_gather_patches(f, row, first, end);
    const int32_t depth = p->first_window.y.size * p->first_window.x.size * p->in_bytes;
    snug_run_stage(f, &p->first, f->staging, depth, end - first, out);
  } else {
    snug_run_stage(f, &p->first, snug_row(f->call, 0, row) + first * p->in_bytes, p->in_bytes, end - first,
                   out);
  }
}

static int32_t snug_span(const snug_axis *axis, int32_t outputs) {
  return (outputs - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1;
}

/* Moves the window to the tile of `rows` by `columns` outputs whose corner is at `row`, `column`. */
static void snug_slide_window(snug_fusion *f, int32_t row, int32_t rows, int32_t column, int32_t columns) {
  const snug_fused_params *p = f->p;
  const snug_axis *y = &p->second_window.y, *x = &p->second_window.x;
  const int32_t pixel = p->window_bytes, pitch = snug_span(x, p->tile_columns) * pixel;
  const int32_t shared = column > 0 ? snug_span(x, 0) : 0;
  const int32_t left = column * x->stride - x->pad + shared, right = left - shared + snug_span(x, columns);
  const int32_t first = left > 0 ? left : 0, end = right < x->in ? right : x->in;
  const int32_t new_bytes = (end - first) * pixel;

  int8_t *line = f->call->scratch;
  for (int32_t i = 0, height = snug_span(y, rows); i < height; i++, line += pitch) {
    const int32_t source = row * y->stride - y->pad + i;
    const int inside = source >= 0 && source < y->in && first < end;
    /* Where a tile moves by less than it shares, the copy goes in pieces that do not overlap. */
    for (int32_t at = 0, step = p->tile_columns * x->stride; at < shared; at += step) {
      snug_copy_bytes(line + at * pixel, line + (at + step) * pixel,
                      (shared - at < step ? shared - at : step) * pixel);
    }
    if (!inside || first != left || end != right) {
      snug_fill_bytes(line + shared * pixel, p->window_zero_point, (right - left) * pixel);
    }
    if (!inside) continue;
    int8_t *to = line + (shared + first - left) * pixel;
    int8_t *saved =
        p->saved_rows ? (int8_t *)f->call->state + (source % p->saved_rows * x->in + first) * pixel : NULL;
    if (row > 0 && i < p->saved_rows) {
      snug_copy_bytes(to, saved, new_bytes);
    } else {
      snug_run_first(f, source, first, end, to);
      if (saved && i >= y->stride) snug_copy_bytes(saved, to, new_bytes);
    }
  }
}

void snug_fused(const snug_fused_params *p, const snug_call *call) {
  const snug_axis *y = &p->second_window.y, *x = &p->second_window.x;
  const int32_t pitch = snug_span(x, p->tile_columns) * p->window_bytes;
  const int32_t end_row = call->first_row + call->row_count;
  int8_t *const window = call->scratch;
  snug_fusion f = {.p = p, .call = call, .staging = window + p->staging};
  f.inner.memories = &f.input;
  f.inner.inputs = &f.rows;
  f.inner.scratch = window + p->stage_scratch;

  for (int32_t row = call->first_row; row < end_row; row += p->tile_rows) {
    const int32_t rows = end_row - row < p->tile_rows ? end_row - row : p->tile_rows;
    for (int32_t column = 0; column < x->out; column += p->tile_columns) {
      const int32_t columns = x->out - column < p->tile_columns ? x->out - column : p->tile_columns;
      const snug_stage *second = columns == p->tile_columns ? &p->second : &p->ragged;
      snug_slide_window(&f, row, rows, column, columns);
      for (int32_t i = 0; i < rows; i++) {
        int8_t *out = (int8_t *)call->output + ((row + i - call->first_row) * x->out + column) * p->out_bytes;
        snug_run_stage(&f, second, window + i * y->stride * pitch, pitch, 1, f.staging);
        if (p->third.run) {
          snug_run_stage(&f, &p->third, f.staging, p->second_bytes, columns, out);
        } else {
          snug_copy_bytes(out, f.staging, columns * p->out_bytes);
        }
      }
    }
  }
}
