#pragma once

#include <cstdint>

#include "kernels/matrix.h"
#include "kernels/weight.h"

// These are the arguments of the back ends' larger kernels. In shapes, N is rows, H hidden units, V words and S source
// positions.
namespace nmt::kernels {

enum class Orientation : std::uint8_t { plain, transposed };

// Whether a backward pass may follow the forward one.
enum class Purpose : std::uint8_t { inference, training };

// Group g holds the rows members[offsets[g]] to members[offsets[g + 1] - 1]. Sums follow that order.
struct RowGroups {
  Indices offsets;
  Indices members;
  Indices output_rows;  // Each group's sum goes to a row of its own. If this is absent, group g's goes to row g.

  [[nodiscard]] int count() const { return offsets.size - 1; }
  [[nodiscard]] constexpr int output_row(int group) const {
    return output_rows.data != nullptr ? output_rows.data[group] : group;
  }
};

// A mask that depends only on a row's key, the id and the column (see random.h).
struct Dropout {
  double rate = 0;
  int id = 0;
  Indices keys;  // [N]; not read at rate 0
};

// A matrix on the far side of a dropout mask, which a kernel applies on its way so that dropout needs no pass of its
// own. Forward, the kernel writes dropout(its output) there. Backward, it reads that matrix's gradient from there.
struct Dropped {
  Matrix values;  // [N, H]
  Dropout mask;

  [[nodiscard]] bool present() const { return values.present(); }
};

// output[i] = source[rows[i]], or zero for kNoIndex. Without `rows` it is a copy, and without `source` all is zero.
struct RowMove {
  Matrix source;
  Indices rows;
  Matrix output;
  Write write = Write::overwrite;
};

struct LstmForward {
  Matrix gates;           // [N, 4H] in the order i, f, g, o: the GEMMs' sums on entry, the activations on return
  Matrix input_bias;      // [1, 4H]
  Matrix recurrent_bias;  // [1, 4H]
  Matrix previous_cell;   // [N, H]
  Matrix cell;            // [N, H] out
  Matrix hidden;          // [N, H] out
  Dropped output;         // The next layer reads this optional copy.
};

struct LstmBackward {
  Matrix gates;                   // [N, 4H] the activations on entry, the gradient of the pre-activations on return
  Matrix previous_cell;           // [N, H]
  Matrix cell;                    // [N, H]
  Matrix hidden_gradient;         // [N, H]
  Matrix cell_gradient;           // [N, H]
  Matrix previous_cell_gradient;  // [N, H] added to
  Dropped output_gradient;        // If present, this is first added to `hidden_gradient`.
};

// With p and q the input's and the state's GEMMs plus their biases:
//   r, u = sigmoid(p + q),  n = tanh(p + r q),  h = (1 - u) n + u h'.
struct GruForward {
  Matrix gates;            // [N, 3H] in the order r, u, n: the input's GEMM on entry, the activations on return
  Matrix recurrent_gates;  // [N, 3H] the state's GEMM; on return, n's part has its bias added
  Matrix input_bias;       // [1, 3H]
  Matrix recurrent_bias;   // [1, 3H]
  Matrix previous_hidden;  // [N, H]
  Matrix hidden;           // [N, H] out
  Dropped output;          // The next layer reads this optional copy.
};

struct GruBackward {
  Matrix gates;  // Both enter as GruForward left them, and return as the gradients of the two GEMMs' results.
  Matrix recurrent_gates;
  Matrix previous_hidden;           // [N, H]
  Matrix hidden_gradient;           // [N, H]
  Matrix previous_hidden_gradient;  // [N, H] added to
  Dropped output_gradient;          // If present, this is first added to `hidden_gradient`.
};

// Span i is `length[i]` consecutive rows of a matrix from `first[i]`. A span may be empty.
struct Spans {
  Indices first;
  Indices length;

  [[nodiscard]] Spans range(int begin, int count) const {
    return {first.range(begin, count), length.range(begin, count)};
  }
};

// Attention's query i reads span i of these keys and values.
struct AttentionMemory {
  Matrix keys;    // [source tokens, H]
  Matrix values;  // [source tokens, H]
  Spans spans;    // [N]
  Matrix scorer;  // [1, H] a score is scorer . tanh(key + query), or without it key . query
  // This optional list of all the queries has those of one span together, which a back end may follow for its cache.
  Indices order;
};

// Attention with its output layer: activation = tanh(weights . values + states . state_weight^T). The GEMM
// is part of the call so that a back end can run it on whichever side leaves the rest in one kernel.
struct AttentionForward {
  AttentionMemory memory;
  Matrix queries;                        // [N, H]
  Matrix states;                         // [N, H]
  const Weight* state_weight = nullptr;  // [H, H]
  Matrix weights;                        // [N, S] out: the softmax of the scores, zero past the span
  Matrix activation;                     // [N, H] out
  Dropped output;
};

struct AttentionBackward {
  AttentionMemory memory;
  const Weight* state_weight = nullptr;  // [H, H]
  Matrix weights;                        // [N, S]
  Matrix activation;                     // [N, H]
  Dropped output_gradient;
  Matrix sum_gradient;     // [N, H] out: the gradient of the sum under the tanh
  Matrix score_gradient;   // [N, S] out, zero past the span
  Matrix state_gradient;   // [N, H] added to
  Matrix query_gradient;   // [N, H] added to; it may be `state_gradient`
  Matrix queries;          // [N, H] only with a scorer
  Matrix scorer_gradient;  // [N, H] out, only with a scorer: each query's part of the gradient
};

// The gradient of the keys or of the values, for a whole sequence at once. For each group g and position j,
// output[first[g] + j] = the sum over the group's rows r of weights[r, j] * vectors[r].
// With a scorer, `output` holds the keys on entry, and scorer * (1 - tanh^2(key + vectors[r])) replaces vectors[r].
struct AttentionMemoryBackward {
  RowGroups groups;
  Spans spans;     // There is one for each group, and they do not overlap.
  Matrix weights;  // [N, S]
  Matrix vectors;  // [N, H]
  Matrix output;   // [source tokens, H] out
  Matrix scorer;
};

// The target of a row whose word another rank's shard holds.
constexpr std::int32_t kInOtherShard = -2;

// The cross-entropy of softmax(inputs . weight^T + bias) against the targets. Losses and gradients are sums over rows.
struct GeneratorLoss {
  Matrix inputs;                   // [N, H]
  const Weight* weight = nullptr;  // [V, H]
  Matrix bias;                     // [1, V]
  Indices targets;                 // [N]; a row with kNoIndex has no loss and no gradient
  double label_smoothing = 0;
  Matrix log_probs;  // [N, 1] out: the log-probability of each target

  // The three gradients are absent when only the loss is wanted.
  Matrix input_gradient;           // [N, H] out
  Matrix weight_gradient;          // [V, H]
  Matrix bias_gradient;            // [1, V]
  Write write = Write::overwrite;  // The mode applies to the weight's and the bias's gradients.

  // [1, V], summing to 1. Under a sampled softmax this is each word's weight in the label smoothing, which is otherwise
  // uniform.
  Matrix smoothing_weights;

  // [N]. With a key for each row's draws the gradient is sparse, as sparse_gradient.h defines. Only a back end that
  // has the trait `sparse_gradient` takes them.
  Indices sparse_keys;

  // The words may be a shard of the softmax's, from `first_word` on. Then the smoothing weights sum to 1 over all the
  // shards, and the losses, the log-probabilities and the inputs' gradients sum to those of the whole.
  int first_word = 0;
  Matrix log_sums;  // [N, 1], only for a shard: see Backend::begin_generator_loss

  // Returns a range of the rows, as one of several parts that are computed in order.
  [[nodiscard]] GeneratorLoss row_range(int first, int count) const {
    GeneratorLoss part = *this;
    part.inputs = inputs.row_range(first, count);
    part.targets = targets.range(first, count);
    part.log_probs = log_probs.row_range(first, count);
    if (input_gradient.present()) part.input_gradient = input_gradient.row_range(first, count);
    if (sparse_keys.present()) part.sparse_keys = sparse_keys.range(first, count);
    if (first > 0) part.write = Write::add;
    return part;
  }
};

struct LossTotals {
  double negative_log_likelihood = 0;
  double objective = 0;  // The gradients belong to this loss, which has label smoothing.
};

// Computes log softmax(logits + bias) of the first `reserved` words, then of the top K other words, best first. The
// lower id wins a tie. Reserved words are apart so that a search can apply its own rules to them.
struct TopK {
  Matrix logits;  // [N, V], destroyed
  Matrix bias;    // [1, V]
  int reserved = 0;
  Matrix log_probs;         // [N, reserved + K] out
  Indices words;            // [N * (reserved + K)] out
  bool ranks_only = false;  // A back end may then skip the softmax, which moves each row's scores by a constant.

  // A constrained search also needs the scores of these F words of each row, whatever their ranks. F may be 0.
  Indices forced;           // [N * F]
  Matrix forced_log_probs;  // [N, F] out
};

struct ParameterUpdate {
  Matrix value;
  Matrix gradient;

  // A row-sparse gradient holds only the rows in use. SGD follows `value_rows` and touches no other row. The other
  // methods follow `gradient_rows`.
  Indices value_rows;     // [gradient.rows]
  Indices gradient_rows;  // [value.rows], kNoIndex where the gradient is zero

  Matrix mean;      // Adam keeps its mean gradient here and Adadelta its mean squared change, shaped like `value`.
  Matrix variance;  // Adam and Adadelta keep their mean squared gradient here, and Adagrad its sum of squares.

  bool lazy = false;    // Rows without a gradient keep their values and their moments.
  bool decays = false;  // Adam's weight decay applies to this parameter.

  const Weight* weight = nullptr;  // The handle over `value`, whose copies follow the update. Null if there is none.
};

enum class UpdateMethod : std::uint8_t { sgd, adam, adagrad, adadelta };

constexpr double kAdamEpsilon = 1e-8;
constexpr double kAdagradEpsilon = 1e-10;
constexpr double kAdadeltaRho = 0.9;
constexpr double kAdadeltaEpsilon = 1e-6;

// These have the meanings of PyTorch's AdamW.
struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double weight_decay = 0;
};

struct UpdateRule {
  UpdateMethod method = UpdateMethod::sgd;
  double learning_rate = 1;
  double gradient_scale = 1;  // Gradients are scaled before they are clipped.
  double max_norm = 0;        // The limit is on the norm of all gradients together. 0 does not clip.
  AdamOptions adam;
  // Where other ranks hold some of the gradients, the caller gives the sum of the squares of all.
  bool knows_norm = false;
  double squared_norm = 0;
};

struct UpdateCounters {
  std::int64_t applied = 0;
  std::int64_t skipped = 0;  // An update is skipped if its gradient is not finite.
  std::int64_t skipped_in_a_row = 0;
  double gradient_norm = 0;  // The norm is the last update's, scaled but not clipped.
};

}  // namespace nmt::kernels
