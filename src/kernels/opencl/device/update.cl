// An update sums each gradient's squares, decides the step, and then applies it to each parameter.

// Each group leaves its sum in `squares`.
KERNEL sum_squares(MATRIX(gradient), MATRIX(squares)) {
  local float shared[GROUP_SIZE];
  const uint size = ROWS(gradient) * COLS(gradient);
  const uint first = get_group_id(0) * GROUP_SIZE * kSquaresPerItem;
  float sum = 0;
  for (uint i = first + get_local_id(0); i < min(size, first + GROUP_SIZE * kSquaresPerItem); i += GROUP_SIZE) {
    const float value = ROW(gradient, i / COLS(gradient))[i % COLS(gradient)];
    sum += value * value;
  }
  sum = group_sum(sum, shared);
  if (get_local_id(0) == 0) ROW(squares, 0)[get_group_id(0)] = sum;
}

// This is plan_update in float. It takes the logs of Adam's betas, since a float near 1 keeps too few of their digits.
KERNEL plan_step(MATRIX(squares), float known_squares, float gradient_scale, float max_norm, float learning_rate,
                 int is_adam, float log_beta1, float log_beta2, global struct DeviceUpdate* update) {
  local float shared[GROUP_SIZE];
  float sum = 0;
  for (int i = get_local_id(0); i < COLS(squares); i += GROUP_SIZE) sum += ROW(squares, 0)[i];
  const float norm = sqrt(known_squares + group_sum(sum, shared)) * gradient_scale;
  if (get_local_id(0) > 0) return;
  update->gradient_norm = norm;
  if (!isfinite(norm)) {
    ++update->skipped;
    ++update->skipped_in_a_row;
    return;
  }
  const float count = ++update->applied;
  update->skipped_in_a_row = 0;
  update->gradient_scale = gradient_scale * (max_norm > 0 && norm > max_norm ? max_norm / norm : 1);
  update->step_size = is_adam ? learning_rate / -expm1(count * log_beta1) : learning_rate;
  update->variance_correction = is_adam ? 1 / sqrt(-expm1(count * log_beta2)) : 1;
}

KERNEL apply_sgd(global const struct DeviceUpdate* update, MATRIX(value), MATRIX(gradient), INDICES(value_rows)) {
  TAKE_ELEMENT(ROWS(gradient), COLS(gradient));
  if (update->skipped_in_a_row > 0) return;
  ROW(value, PRESENT(value_rows) ? INDEX(value_rows, row) : row)
  [col] -= update->step_size * update->gradient_scale * ROW(gradient, row)[col];
}

// Adagrad is the method without a mean.
KERNEL apply_adaptive(global const struct DeviceUpdate* update, int is_adam, struct MomentRule rule, float shrinkage,
                      int is_lazy, MATRIX(value), MATRIX(gradient), INDICES(gradient_rows), MATRIX(means),
                      MATRIX(variances)) {
  TAKE_ELEMENT(ROWS(value), COLS(value));
  const int from = PRESENT(gradient_rows) ? INDEX(gradient_rows, row) : row;
  if (update->skipped_in_a_row > 0 || (from == NO_INDEX && is_lazy)) return;
  const float scaled = from == NO_INDEX ? 0 : update->gradient_scale * ROW(gradient, from)[col];
  float mean = PRESENT(means) ? ROW(means, row)[col] : 0;
  float variance = ROW(variances, row)[col];
  rule.variance_correction = update->variance_correction;
  const float change = is_adam          ? adam_change(rule, scaled, &mean, &variance)
                       : PRESENT(means) ? adadelta_change(rule, scaled, &mean, &variance)
                                        : adagrad_change(rule, scaled, &variance);
  if (PRESENT(means)) ROW(means, row)[col] = mean;
  ROW(variances, row)[col] = variance;
  ROW(value, row)[col] = shrinkage * ROW(value, row)[col] - update->step_size * change;
}
