// A group takes one query. It scores the source positions, takes their softmax, and divides the columns among its work
// items for the weighted sum. The scores stay in the row of the result that they will end in, so a source of any length
// needs no more local memory.

// A query's rows of the keys or of the values.
struct Span {
  global const float* first;
  int pitch;
  int length;
};

#define SPAN(memory, row) {ROW(memory, INDEX(span_first, row)), PITCH(memory), INDEX(span_length, row)}

// scores[j] = memory[j] . vector, or with a scorer, scorer . tanh of their sum. Each row of work items takes a
// position.
void score_span(struct Span memory, int cols, global const float* vector, global const float* scorer, int has_scorer,
                global float* scores, local float* shared) {
  const int lane = get_local_id(0) % STRIP_SIZE;
  for (int first = 0; first < memory.length; first += STRIP_ROWS) {
    const int j = first + strip_row();
    float sum = 0;
    for (int col = lane; j < memory.length && col < cols; col += STRIP_SIZE) {
      const float value = memory.first[j * memory.pitch + col];
      sum += has_scorer ? scorer[col] * tanhf(value + vector[col]) : value * vector[col];
    }
    shared[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && j < memory.length) {
      for (int i = 1; i < STRIP_SIZE; ++i) sum += shared[get_local_id(0) + i];
      scores[j] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

float weighted_sum(struct Span memory, global const float* weights, int col) {
  float sum = 0;
  for (int j = 0; j < memory.length; ++j) sum += weights[j] * memory.first[j * memory.pitch + col];
  return sum;
}

KERNEL attention_forward(MATRIX(keys), MATRIX(values), INDICES(span_first), INDICES(span_length), MATRIX(scorer),
                         MATRIX(queries), MATRIX(weights), MATRIX(activation), MATRIX(output), MASK(mask)) {
  local float shared[GROUP_SIZE];
  const int row = get_group_id(0);
  const int item = get_local_id(0);
  const struct Span own_keys = SPAN(keys, row);
  const struct Span own_values = SPAN(values, row);
  const int length = own_keys.length;
  global float* scores = ROW(weights, row);
  score_span(own_keys, COLS(keys), ROW(queries, row), ROW(scorer, 0), PRESENT(scorer), scores, shared);

  float largest = -INFINITY;
  for (int j = item; j < length; j += GROUP_SIZE) largest = fmax(largest, scores[j]);
  largest = group_max(largest, shared);
  float total = 0;
  for (int j = item; j < length; j += GROUP_SIZE) total += exp(scores[j] - largest);
  total = group_sum(total, shared);
  for (int j = item; j < COLS(weights); j += GROUP_SIZE) scores[j] = j < length ? exp(scores[j] - largest) / total : 0;
  barrier(CLK_GLOBAL_MEM_FENCE);

  for (int col = item; col < COLS(activation); col += GROUP_SIZE) {
    const float activated = tanhf(ROW(activation, row)[col] + weighted_sum(own_values, scores, col));
    ROW(activation, row)[col] = activated;
    if (PRESENT(output)) ROW(output, row)[col] = MASKED(mask, row, col, activated);
  }
}

float mean_above(float base, global const float* gradient, global const float* weights, int length,
                 local float* shared) {
  float sum = 0;
  for (int j = get_local_id(0); j < length; j += GROUP_SIZE) sum += weights[j] * (gradient[j] - base);
  return group_sum(sum, shared);
}

KERNEL attention_backward(MATRIX(keys), MATRIX(values), INDICES(span_first), INDICES(span_length), MATRIX(scorer),
                          MATRIX(weights), MATRIX(activation), MATRIX(output_gradient), MASK(mask),
                          MATRIX(sum_gradient), MATRIX(score_gradient), MATRIX(query_gradient), MATRIX(queries),
                          MATRIX(scorer_gradient)) {
  local float shared[GROUP_SIZE];
  const int row = get_group_id(0);
  const int item = get_local_id(0);
  const struct Span own_keys = SPAN(keys, row);
  const struct Span own_values = SPAN(values, row);
  const int length = own_keys.length;
  for (int col = item; col < COLS(activation); col += GROUP_SIZE) {
    const float from_output = MASKED(mask, row, col, ROW(output_gradient, row)[col]);
    ROW(sum_gradient, row)[col] = through_tanh(from_output, ROW(activation, row)[col]);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  global float* gradient = ROW(score_gradient, row);
  score_span(own_values, COLS(values), ROW(sum_gradient, row), 0, false, gradient, shared);
  // The mean's rounding error can outweigh the differences when the source's rows are much alike.
  const float mean = mean_above(0, gradient, ROW(weights, row), length, shared);
  const float error = mean_above(mean, gradient, ROW(weights, row), length, shared);
  for (int j = item; j < COLS(score_gradient); j += GROUP_SIZE)
    gradient[j] = j < length ? ROW(weights, row)[j] * (gradient[j] - mean - error) : 0;
  barrier(CLK_GLOBAL_MEM_FENCE);

  for (int col = item; col < COLS(keys); col += GROUP_SIZE) {
    if (!PRESENT(scorer)) {
      ROW(query_gradient, row)[col] += weighted_sum(own_keys, gradient, col);
      continue;
    }
    float of_query = 0;
    float of_scorer = 0;
    for (int j = 0; j < length; ++j) {
      const float activated = tanhf(own_keys.first[j * own_keys.pitch + col] + ROW(queries, row)[col]);
      of_query += gradient[j] * through_tanh(ROW(scorer, 0)[col], activated);
      of_scorer += gradient[j] * activated;
    }
    ROW(query_gradient, row)[col] += of_query;
    ROW(scorer_gradient, row)[col] = of_scorer;
  }
}

// A work item takes one column of one source position.
KERNEL attention_backward_memory(INDICES(offsets), INDICES(members), INDICES(span_first), INDICES(span_length),
                                 MATRIX(weights), MATRIX(vectors), MATRIX(output), MATRIX(scorer)) {
  TAKE_ELEMENT((SIZE(offsets) - 1) * COLS(weights), COLS(output));
  const int group = row / COLS(weights);
  const int j = row % COLS(weights);
  if (j >= INDEX(span_length, group)) return;
  global float* result = ROW(output, INDEX(span_first, group) + j) + col;
  float sum = 0;
  for (int i = INDEX(offsets, group); i < INDEX(offsets, group + 1); ++i) {
    const int member = INDEX(members, i);
    const float vector = ROW(vectors, member)[col];
    sum += ROW(weights, member)[j] *
           (PRESENT(scorer) ? through_tanh(ROW(scorer, 0)[col], tanhf(*result + vector)) : vector);
  }
  *result = sum;
}
