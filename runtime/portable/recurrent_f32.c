#include "portable/recurrent_f32.h"

#include <math.h>

static inline float snug_gate_weight(const uint8_t *row, int unit) {
  const int32_t bits = snug_load_s32(row + 4 * unit);
  float weight;
  memcpy(&weight, &bits, sizeof weight);
  return weight;
}

/* Returns the weights that come next. */
static const uint8_t *snug_gate_term(float *term, const float *in, int32_t count, const uint8_t *weights) {
  float sums[SNUG_RECURRENT_TILE] = {0};
  for (int32_t i = 0; i < count; i++, weights += sizeof sums) {
    const float x = in[i];
    sums[0] += x * snug_gate_weight(weights, 0);
    sums[1] += x * snug_gate_weight(weights, 1);
    sums[2] += x * snug_gate_weight(weights, 2);
    sums[3] += x * snug_gate_weight(weights, 3);
    sums[4] += x * snug_gate_weight(weights, 4);
    sums[5] += x * snug_gate_weight(weights, 5);
    sums[6] += x * snug_gate_weight(weights, 6);
    sums[7] += x * snug_gate_weight(weights, 7);
  }
  memcpy(term, sums, sizeof sums);
  for (int unit = 0; unit < SNUG_RECURRENT_TILE; unit++) term[unit] += snug_gate_weight(weights, unit);
  return weights + sizeof sums;
}

static void snug_find_gate(snug_gate_terms *terms, const snug_recurrent_f32_params *p, const snug_call *call,
                           int32_t first_unit, int32_t gate, const float *in, const float *hidden) {
  if (p->find_gate) {
    p->find_gate(terms, p, call, first_unit, gate, in, hidden);
    return;
  }
  const int32_t rows = (first_unit / SNUG_RECURRENT_TILE * p->gates + gate) * (p->inputs + p->units + 2);
  const uint8_t *weights = call->weights + (size_t)rows * sizeof terms->of_input;
  weights = snug_gate_term(terms->of_input, in, p->inputs, weights);
  snug_gate_term(terms->of_hidden, hidden, p->units, weights);
}

static float snug_squash(int32_t squash, float x) {
  if (squash == SNUG_SQUASH_TANH) return tanhf(x);
  if (squash == SNUG_SQUASH_LOGISTIC) return 1.0f / (1.0f + expf(-x));
  return x < 0 ? 0 : x;
}

static float snug_gate_value(const snug_gate_terms *terms, int32_t i, int32_t squash) {
  return snug_squash(squash, terms->of_input[i] + terms->of_hidden[i]);
}

/* The hidden state times a GRU's reset gate. */
static const float *snug_reset_hidden(const snug_recurrent_f32_params *p, const snug_call *call,
                                      const snug_time_step *step) {
  const float *hidden = step->hidden;
  float *product = call->scratch;
  snug_gate_terms reset;
  for (int32_t unit = 0; unit < p->units; unit++) {
    const int32_t i = unit % SNUG_RECURRENT_TILE;
    if (i == 0) snug_find_gate(&reset, p, call, unit, 1, step->in, hidden);
    product[unit] = snug_gate_value(&reset, i, SNUG_SQUASH_LOGISTIC) * hidden[unit];
  }
  return product;
}

static void snug_recurrent_f32_step(const void *params, const snug_call *call, const snug_time_step *step) {
  const snug_recurrent_f32_params *p = params;
  const float *hidden = step->hidden;
  const float *reset =
      p->kind == SNUG_GRU && !p->resets_after_product ? snug_reset_hidden(p, call, step) : NULL;
  float *out = step->next_hidden;
  snug_gate_terms gates[4] = {{{0}, {0}}};

  for (int32_t unit = 0; unit < p->units; unit++) {
    const int32_t i = unit % SNUG_RECURRENT_TILE;
    for (int32_t gate = 0; i == 0 && gate < p->gates; gate++) {
      if (reset && gate == 1) continue;
      snug_find_gate(&gates[gate], p, call, unit, gate, step->in, reset && gate == 2 ? reset : hidden);
    }
    const float first = snug_gate_value(&gates[0], i, p->kind == SNUG_RNN ? p->squash : SNUG_SQUASH_LOGISTIC);
    if (p->kind == SNUG_LSTM) {
      float cell = snug_gate_value(&gates[1], i, SNUG_SQUASH_LOGISTIC) * ((const float *)step->cell)[unit] +
                   first * snug_gate_value(&gates[2], i, p->squash);
      if (p->cell_clip > 0)
        cell = cell > p->cell_clip ? p->cell_clip : cell < -p->cell_clip ? -p->cell_clip : cell;
      ((float *)step->next_cell)[unit] = cell;
      out[unit] = snug_gate_value(&gates[3], i, SNUG_SQUASH_LOGISTIC) * snug_squash(p->squash, cell);
    } else if (p->kind == SNUG_GRU) {
      if (!reset) gates[2].of_hidden[i] *= snug_gate_value(&gates[1], i, SNUG_SQUASH_LOGISTIC);
      out[unit] = (1.0f - first) * snug_gate_value(&gates[2], i, p->squash) + first * hidden[unit];
    } else {
      out[unit] = first;
    }
  }
}

void snug_recurrent_f32(const snug_recurrent_f32_params *p, const snug_call *call) {
  snug_run_sequence(&p->sequence, snug_recurrent_f32_step, p, call);
}
