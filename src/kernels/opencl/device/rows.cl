// Each kernel means what Backend's function of the same name does.

KERNEL empty(void) {}

#define MOVE(name) MATRIX(name##_source), INDICES(name##_rows), MATRIX(name##_output), int name##_adds
#define MOVE_ARGUMENTS(name)                                                                              \
  name##_source_buffer, name##_source_place, name##_rows_buffer, name##_rows_place, name##_output_buffer, \
      name##_output_place, name##_adds

void move_element(MATRIX(source), INDICES(rows), MATRIX(output), int adds) {
  if (COLS(output) == 0) return;
  TAKE_ELEMENT(ROWS(output), COLS(output));
  const int from = !PRESENT(source) ? NO_INDEX : PRESENT(rows) ? INDEX(rows, row) : row;
  store(ROW(output, row) + col, from == NO_INDEX ? 0 : ROW(source, from)[col], adds);
}

// A buffer can reach a kernel only as an argument, so a launch takes a fixed number of moves. Spare ones are empty.
KERNEL move_rows(MOVE(a), MOVE(b), MOVE(c), MOVE(d)) {
  move_element(MOVE_ARGUMENTS(a));
  move_element(MOVE_ARGUMENTS(b));
  move_element(MOVE_ARGUMENTS(c));
  move_element(MOVE_ARGUMENTS(d));
}

KERNEL lerp_rows(MATRIX(source), float weight, MATRIX(output)) {
  TAKE_ELEMENT(ROWS(output), COLS(output));
  ROW(output, row)[col] += weight * (ROW(source, row)[col] - ROW(output, row)[col]);
}

KERNEL scatter_add(MATRIX(source), INDICES(offsets), INDICES(members), INDICES(output_rows), MATRIX(output)) {
  TAKE_ELEMENT(SIZE(offsets) - 1, COLS(output));
  global float* destination = ROW(output, PRESENT(output_rows) ? INDEX(output_rows, row) : row) + col;
  float sum = *destination;
  for (int i = INDEX(offsets, row); i < INDEX(offsets, row + 1); ++i) sum += ROW(source, INDEX(members, i))[col];
  *destination = sum;
}

KERNEL sum_rows(MATRIX(source), MATRIX(output), int adds) {
  local float shared[GROUP_SIZE];
  const int col = strip_col();
  float sum = 0;
  for (int row = strip_row(); col < COLS(source) && row < ROWS(source); row += STRIP_ROWS) sum += ROW(source, row)[col];
  sum = strip_sum(sum, shared);
  if (strip_row() == 0 && col < COLS(source)) store(ROW(output, 0) + col, sum, adds);
}

KERNEL dropout(MATRIX(input), MASK(mask), MATRIX(output), int adds) {
  TAKE_ELEMENT(ROWS(input), COLS(input));
  store(ROW(output, row) + col, MASKED(mask, row, col, ROW(input, row)[col]), adds);
}

KERNEL tanh_forward(MATRIX(values)) {
  TAKE_ELEMENT(ROWS(values), COLS(values));
  ROW(values, row)[col] = tanhf(ROW(values, row)[col]);
}

KERNEL tanh_backward(MATRIX(output), MATRIX(gradient)) {
  TAKE_ELEMENT(ROWS(output), COLS(output));
  ROW(gradient, row)[col] = through_tanh(ROW(gradient, row)[col], ROW(output, row)[col]);
}
