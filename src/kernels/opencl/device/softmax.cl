// A group takes one row of logits, but for the gradient, where it takes a strip of columns and sums the bias's as it
// goes.

float log_sum_exp(global const float* logits, global const float* bias, int words, local float* shared) {
  float largest = -FLT_MAX;
  for (int word = get_local_id(0); word < words; word += GROUP_SIZE) largest = fmax(largest, logits[word] + bias[word]);
  largest = group_max(largest, shared);
  float total = 0;
  for (int word = get_local_id(0); word < words; word += GROUP_SIZE) total += exp(logits[word] + bias[word] - largest);
  return largest + log(group_sum(total, shared));
}

#define SMOOTHING_WEIGHT(word) (PRESENT(smoothing_weights) ? ROW(smoothing_weights, 0)[word] : 1.0F / COLS(logits))

KERNEL measure_rows(MATRIX(logits), MATRIX(bias), INDICES(targets), MATRIX(smoothing_weights),
                    global struct RowStatistics* statistics) {
  local float shared[GROUP_SIZE];
  const int row = get_group_id(0);
  const int target = INDEX(targets, row);
  // A row without a target has no words to read, but goes through the barriers like any other.
  const int words = target == NO_INDEX ? 0 : COLS(logits);
  const float log_sum = log_sum_exp(ROW(logits, row), ROW(bias, 0), words, shared);
  float mean_logit = 0;
  for (int word = get_local_id(0); word < words; word += GROUP_SIZE)
    mean_logit += (ROW(logits, row)[word] + ROW(bias, 0)[word]) * SMOOTHING_WEIGHT(word);
  mean_logit = group_sum(mean_logit, shared);
  if (get_local_id(0) == 0) {
    const float target_logit = target >= 0 ? ROW(logits, row)[target] + ROW(bias, 0)[target] : 0;
    const struct RowStatistics own = {target == NO_INDEX ? 0 : log_sum, target_logit, mean_logit};
    statistics[row] = own;
  }
}

// This is Knuth's two-sum, whose second result is exactly what the first has lost.
void add_to(global struct WideSum* sum, float term) {
  const float rounded = sum->rounded + term;
  const float taken = rounded - sum->rounded;
  if (isfinite(rounded)) sum->remainder += (sum->rounded - (rounded - taken)) + (term - taken);
  sum->rounded = rounded;
}

KERNEL add_losses(global const struct RowStatistics* statistics, INDICES(targets), float smoothing, MATRIX(log_probs),
                  global struct DeviceLoss* totals) {
  local float shared[GROUP_SIZE];
  float log_prob = 0;
  float objective = 0;
  for (int row = get_local_id(0); row < ROWS(log_probs); row += GROUP_SIZE) {
    const struct RowLoss loss = loss_of_row(statistics[row], INDEX(targets, row), smoothing);
    ROW(log_probs, row)[0] = loss.log_prob;
    log_prob += loss.log_prob;
    objective += loss.objective;
  }
  log_prob = group_sum(log_prob, shared);
  objective = group_sum(objective, shared);
  if (get_local_id(0) == 0) {
    add_to(&totals->negative_log_likelihood, -log_prob);
    add_to(&totals->objective, objective);
  }
}

KERNEL softmax_gradient(MATRIX(logits), MATRIX(bias), INDICES(targets), float smoothing, MATRIX(smoothing_weights),
                        global const struct RowStatistics* statistics, MATRIX(bias_gradient), int adds) {
  local float shared[GROUP_SIZE];
  const int word = strip_col();
  float sum = 0;
  if (word < COLS(logits)) {
    const float own_bias = ROW(bias, 0)[word];
    const float smoothed = smoothing * SMOOTHING_WEIGHT(word);
    for (int row = strip_row(); row < ROWS(logits); row += STRIP_ROWS) {
      const int target = INDEX(targets, row);
      global float* value = ROW(logits, row) + word;
      const float wanted = smoothed + (word == target ? 1 - smoothing : 0);
      *value = target == NO_INDEX ? 0 : exp(*value + own_bias - statistics[row].log_sum) - wanted;
      sum += *value;
    }
  }
  sum = strip_sum(sum, shared);
  if (strip_row() == 0 && word < COLS(logits)) store(ROW(bias_gradient, 0) + word, sum, adds);
}

KERNEL ensemble_log_softmax(MATRIX(logits), MATRIX(bias), MATRIX(total), int adds) {
  local float shared[GROUP_SIZE];
  const int row = get_group_id(0);
  const float log_sum = log_sum_exp(ROW(logits, row), ROW(bias, 0), COLS(logits), shared);
  for (int word = get_local_id(0); word < COLS(logits); word += GROUP_SIZE) {
    const float log_prob = ROW(logits, row)[word] + ROW(bias, 0)[word] - log_sum;
    ROW(total, row)[word] = adds ? log_add_exp(log_prob, ROW(total, row)[word]) : log_prob;
  }
}

// Returns the key of this work item's best word that ranks below `bound`, from the word `first` on.
ulong best_below(ulong bound, global const float* logits, global const float* bias, int first, int words) {
  ulong best = 0;
  for (int word = first + get_local_id(0); word < words; word += GROUP_SIZE) {
    const ulong key = rank_key(as_uint(logits[word] + bias[word] + 0.0F), word);  // Adding 0 makes -0 into +0.
    if (key < bound) best = max(best, key);
  }
  return best;
}

// Each rank goes to the best word that any work item holds, and only that one reads its logits again.
KERNEL log_softmax_top_k(MATRIX(logits), MATRIX(bias), int reserved, MATRIX(log_probs), INDICES(words), INDICES(forced),
                         MATRIX(forced_log_probs)) {
  local float shared[GROUP_SIZE];
  local ulong keys[GROUP_SIZE];
  const int row = get_group_id(0);
  global const float* own = ROW(logits, row);
  global const float* biases = ROW(bias, 0);
  const float log_sum = log_sum_exp(own, biases, COLS(logits), shared);
  ulong best = best_below(ULONG_MAX, own, biases, reserved, COLS(logits));
  for (int rank = reserved; rank < COLS(log_probs); ++rank) {
    if (group_best(best, keys) == best && best != 0) {
      const int word = word_of(best);
      INDEX(words, row * COLS(log_probs) + rank) = word;
      ROW(log_probs, row)[rank] = own[word] + biases[word] - log_sum;
      best = best_below(best, own, biases, reserved, COLS(logits));
    }
  }
  for (int word = get_local_id(0); word < reserved; word += GROUP_SIZE) {
    INDEX(words, row * COLS(log_probs) + word) = word;
    ROW(log_probs, row)[word] = own[word] + biases[word] - log_sum;
  }
  for (int k = get_local_id(0); k < COLS(forced_log_probs); k += GROUP_SIZE) {
    const int word = INDEX(forced, row * COLS(forced_log_probs) + k);
    ROW(forced_log_probs, row)[k] = own[word] + biases[word] - log_sum;
  }
}
