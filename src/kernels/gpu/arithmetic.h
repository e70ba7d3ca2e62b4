#pragma once

#include "kernels/dropout_hash.h"
#include "kernels/portable.h"

// This is what a device computes for one element, once for the kernels of CUDA and of OpenCL. Those only load and
// store.
NMT_BEGIN_NAMESPACE(nmt::kernels::gpu)

NMT_PORTABLE float sigmoid_of(float x) { return 1 / (1 + expf(-x)); }

// Returns the gradient of a tanh's input, from its output and that output's gradient.
NMT_PORTABLE float through_tanh(float gradient, float activated) { return gradient * (1 - activated * activated); }

NMT_PORTABLE float log_add_exp(float a, float b) { return fmaxf(a, b) + log1pf(expf(-fabsf(a - b))); }

// A dropout mask with its constants worked out.
struct MaskRule {
  int id;
  int threshold;
  float scale;
};

NMT_PORTABLE float masked(struct MaskRule rule, int key, int col, float value) {
  return dropout_draw(dropout_stream(key, rule.id), col) < rule.threshold ? 0.0F : value * rule.scale;
}

// --- Cells. See LstmForward and GruForward.

struct LstmGates {
  float i, f, g, o;
};

struct LstmOutput {
  struct LstmGates gates;
  float cell, hidden;
};

NMT_PORTABLE struct LstmOutput lstm_cell(struct LstmGates sums, float previous_cell) {
  const struct LstmGates gates = {sigmoid_of(sums.i), sigmoid_of(sums.f), tanhf(sums.g), sigmoid_of(sums.o)};
  const float cell = gates.f * previous_cell + gates.i * gates.g;
  const struct LstmOutput output = {gates, cell, gates.o * tanhf(cell)};
  return output;
}

struct LstmGradient {
  struct LstmGates sums;
  float previous_cell;
};

NMT_PORTABLE struct LstmGradient lstm_cell_gradient(struct LstmGates gates, float previous_cell, float cell, float dh,
                                                    float from_cell) {
  const float activated = tanhf(cell);
  const float dc = from_cell + through_tanh(dh * gates.o, activated);
  const struct LstmGradient gradient = {
      {dc * gates.g * gates.i * (1 - gates.i), dc * previous_cell * gates.f * (1 - gates.f),
       through_tanh(dc * gates.i, gates.g), dh * activated * gates.o * (1 - gates.o)},
      dc * gates.f};
  return gradient;
}

struct GruGates {
  float r, u, n;
};

struct GruOutput {
  struct GruGates gates;
  float hidden;
};

NMT_PORTABLE struct GruOutput gru_cell(struct GruGates p, struct GruGates q, float previous_hidden) {
  const float r = sigmoid_of(p.r + q.r);
  const float u = sigmoid_of(p.u + q.u);
  const float n = tanhf(p.n + r * q.n);
  const struct GruOutput output = {{r, u, n}, n + u * (previous_hidden - n)};
  return output;
}

struct GruGradient {
  struct GruGates p, q;
  float previous_hidden;
};

NMT_PORTABLE struct GruGradient gru_cell_gradient(struct GruGates gates, float q_n, float previous_hidden, float dh) {
  const float dn = through_tanh(dh * (1 - gates.u), gates.n);
  const float dr = dn * q_n * gates.r * (1 - gates.r);
  const float du = dh * (previous_hidden - gates.n) * gates.u * (1 - gates.u);
  const struct GruGradient gradient = {{dr, du, dn}, {dr, du, dn * gates.r}, dh * gates.u};
  return gradient;
}

// --- The criterion and the search

struct RowStatistics {
  float log_sum;  // This is the log of the sum of the exponentials.
  float target_logit;
  float mean_logit;  // The mean has the weights of the label smoothing.
};

struct RowLoss {
  float log_prob;
  float objective;
};

// The shard that has the target accounts for the log of the sum. A row of padding has no target, and a mean of 0.
NMT_PORTABLE struct RowLoss loss_of_row(struct RowStatistics row, int target, float smoothing) {
  const float log_sum = target >= 0 ? row.log_sum : 0;
  const float log_prob = row.target_logit - log_sum;
  const struct RowLoss loss = {log_prob, -(1 - smoothing) * log_prob - smoothing * (row.mean_logit - log_sum)};
  return loss;
}

// Returns a word and its logit's bits as one number, which is larger for the better word. The lower id wins a tie, and
// 0 is no word. The logit must not be -0.
NMT_PORTABLE unsigned long rank_key(unsigned logit_bits, unsigned word) {
  const unsigned sign = 0x80000000U;
  const unsigned long ordered = (logit_bits & sign) != 0 ? ~logit_bits : logit_bits | sign;
  return ordered << 32U | ~word;
}

NMT_PORTABLE int word_of(unsigned long key) { return ~key & 0x7FFFFFFFU; }

// --- Optimisers. Each moves its moments on, and returns the change that the step size scales.

// Most GPUs are slow in double, so the two weights are rounded apart, once.
struct MovingAverage {
  float keep, take;
};

NMT_PORTABLE float averaged(struct MovingAverage weights, float average, float term) {
  return weights.keep * average + weights.take * term;
}

struct MomentRule {
  struct MovingAverage mean, variance;
  float variance_correction, epsilon;
};

NMT_PORTABLE float adam_change(struct MomentRule rule, float gradient, float* mean, float* variance) {
  *mean = averaged(rule.mean, *mean, gradient);
  *variance = averaged(rule.variance, *variance, gradient * gradient);
  return *mean / (sqrtf(*variance) * rule.variance_correction + rule.epsilon);
}

NMT_PORTABLE float adagrad_change(struct MomentRule rule, float gradient, float* variance) {
  *variance += gradient * gradient;
  return gradient / (sqrtf(*variance) + rule.epsilon);
}

NMT_PORTABLE float adadelta_change(struct MomentRule rule, float gradient, float* mean, float* variance) {
  *variance = averaged(rule.variance, *variance, gradient * gradient);
  const float change = gradient * sqrtf((*mean + rule.epsilon) / (*variance + rule.epsilon));
  *mean = averaged(rule.mean, *mean, change * change);
  return change;
}

NMT_END_NAMESPACE
