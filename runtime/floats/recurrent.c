#include "floats/recurrent.h"

#include "typed/exp.h"

static void snug_find_gates(const snug_float_recurrent_params *p, const snug_call *call,
                            const snug_gates *g) {
  if (p->find_gates) {
    p->find_gates(p, call, g);
    return;
  }
  const ptrdiff_t outputs = p->on_input.outputs,
                  first = g->first_unit * p->gates + g->first_gate * p->chunk_units;
  const float *biases = (const float *)(const void *)call->weights + first * (p->inputs + p->units + 2);
  snug_stretch all;
  snug_float_tile tile = {&all, &all + 1, (const void *)(biases + outputs), g->of_input, 0, 0, 0, biases,
                          1,    NULL};
  all.first_step = 0, all.steps = p->inputs, all.inputs[0] = g->in;
  p->on_input.tiles[0](&tile, &p->on_input);

  tile.biases = biases + outputs * (1 + p->inputs);
  tile.weights = (const void *)(tile.biases + outputs), tile.out = g->of_hidden;
  all.steps = p->units, all.inputs[0] = g->hidden;
  p->on_hidden.tiles[0](&tile, &p->on_hidden);
}

/* to = squash(a + b) */
static void snug_squash(int32_t squash, float *to, const float *a, const float *b, int32_t count) {
  for (int32_t i = 0; i < count; i += SNUG_LANES) {
    const snug_lanes x = snug_load_floats(a + i, count - i) + snug_load_floats(b + i, count - i);
    const snug_lanes y = squash == SNUG_SQUASH_LOGISTIC ? snug_logistic(x)
                         : squash == SNUG_SQUASH_TANH   ? snug_tanh(x)
                                                        : snug_at_least(x, snug_splat(0.0f));
    snug_store_floats(to + i, y, count - i);
  }
}

/* The gates are input, forget, update and output. */
static void snug_lstm_chunk(const snug_float_recurrent_params *p, const snug_time_step *step,
                            const snug_gates *g, int32_t count) {
  const int32_t chunk = p->chunk_units;
  const float *cell = (const float *)step->cell + g->first_unit;
  float *next = (float *)step->next_cell + g->first_unit, *out = (float *)step->next_hidden + g->first_unit;
  float *gates = g->of_input, *update = gates + 2 * chunk, *output = gates + 3 * chunk;
  snug_squash(SNUG_SQUASH_LOGISTIC, gates, gates, g->of_hidden, chunk + count);
  snug_squash(p->squash, update, update, g->of_hidden + 2 * chunk, count);
  snug_squash(SNUG_SQUASH_LOGISTIC, output, output, g->of_hidden + 3 * chunk, count);
  SNUG_FOR_LANES(i, n, count, {
    const snug_lanes x = snug_load_floats(gates + chunk + i, n) * snug_load_floats(cell + i, n) +
                         snug_load_floats(gates + i, n) * snug_load_floats(update + i, n);
    snug_store_floats(next + i, p->cell_clip > 0 ? snug_clip_lanes(x, -p->cell_clip, p->cell_clip) : x, n);
    snug_store_floats(update + i, snug_splat(-0.0f), n); /* the one term that changes no sum */
  });
  snug_squash(p->squash, update, update, next, count);
  SNUG_FOR_LANES(i, n, count, {
    snug_store_floats(out + i, snug_load_floats(output + i, n) * snug_load_floats(update + i, n), n);
  });
}

/* The gates are keep, reset and update. The second is missing if the hidden state has been reset already. */
static void snug_gru_chunk(const snug_float_recurrent_params *p, const snug_time_step *step,
                           const snug_gates *g, int32_t count) {
  const int32_t chunk = p->chunk_units;
  const float *hidden = (const float *)step->hidden + g->first_unit;
  float *out = (float *)step->next_hidden + g->first_unit;
  float *gates = g->of_input, *update = gates + 2 * chunk, *recalled = g->of_hidden + 2 * chunk;
  snug_squash(SNUG_SQUASH_LOGISTIC, gates, gates, g->of_hidden, p->resets_first ? count : chunk + count);
  if (!p->resets_first) {
    SNUG_FOR_LANES(i, n, count, {
      snug_store_floats(recalled + i,
                        snug_load_floats(recalled + i, n) * snug_load_floats(gates + chunk + i, n), n);
    });
  }
  snug_squash(p->squash, update, update, recalled, count);
  SNUG_FOR_LANES(i, n, count, {
    const snug_lanes keep = snug_load_floats(gates + i, n);
    const snug_lanes fresh = (snug_splat(1.0f) - keep) * snug_load_floats(update + i, n);
    snug_store_floats(out + i, fresh + keep * snug_load_floats(hidden + i, n), n);
  });
}

static void snug_float_recurrent_step(const void *params, const snug_call *call, const snug_time_step *step) {
  const snug_float_recurrent_params *p = params;
  const int32_t chunk = p->chunk_units;
  const float *hidden = step->hidden;
  float *reset = call->scratch, *terms = reset + (p->resets_first ? p->units : 0);
  snug_gates g = {0, 1, 1, step->in, hidden, terms, terms + p->gates * chunk};

  for (int32_t unit = 0; p->resets_first && unit < p->units; unit += chunk) {
    const int32_t count = p->units - unit < chunk ? p->units - unit : chunk;
    g.first_unit = unit;
    snug_find_gates(p, call, &g);
    snug_squash(SNUG_SQUASH_LOGISTIC, reset + unit, g.of_input, g.of_hidden, count);
    for (int32_t i = unit; i < unit + count; i++) reset[i] *= hidden[i];
  }
  g.first_gate = 0, g.gates = p->resets_first ? 1 : p->gates;
  for (g.first_unit = 0; g.first_unit < p->units; g.first_unit += chunk) {
    const int32_t count = p->units - g.first_unit < chunk ? p->units - g.first_unit : chunk;
    snug_find_gates(p, call, &g);
    if (p->resets_first) {
      const snug_gates update = {g.first_unit,           2, 1, g.in, reset, g.of_input + 2 * chunk,
                                 g.of_hidden + 2 * chunk};
      snug_find_gates(p, call, &update);
    }
    if (p->kind == SNUG_LSTM) {
      snug_lstm_chunk(p, step, &g, count);
    } else if (p->kind == SNUG_GRU) {
      snug_gru_chunk(p, step, &g, count);
    } else {
      snug_squash(p->squash, (float *)step->next_hidden + g.first_unit, g.of_input, g.of_hidden, count);
    }
  }
}

void snug_float_recurrent(const snug_float_recurrent_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_float_recurrent_step, p, call);
}
