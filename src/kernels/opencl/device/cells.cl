// A work item takes one unit of one row. A row's gates lie `units` apart.

struct LstmGates load_lstm_gates(global const float* at, int units) {
  const struct LstmGates gates = {at[0], at[units], at[2 * units], at[3 * units]};
  return gates;
}

void store_lstm_gates(global float* at, int units, struct LstmGates gates) {
  at[0] = gates.i;
  at[units] = gates.f;
  at[2 * units] = gates.g;
  at[3 * units] = gates.o;
}

KERNEL lstm_forward(MATRIX(gates), MATRIX(input_bias), MATRIX(recurrent_bias), MATRIX(previous_cell), MATRIX(cell),
                    MATRIX(hidden), MATRIX(output), MASK(mask)) {
  const int units = COLS(hidden);
  TAKE_ELEMENT(ROWS(hidden), units);
  const struct LstmGates z = load_lstm_gates(ROW(gates, row) + col, units);
  const struct LstmGates a = load_lstm_gates(ROW(input_bias, 0) + col, units);
  const struct LstmGates b = load_lstm_gates(ROW(recurrent_bias, 0) + col, units);
  const struct LstmGates sums = {z.i + (a.i + b.i), z.f + (a.f + b.f), z.g + (a.g + b.g), z.o + (a.o + b.o)};
  const struct LstmOutput unit = lstm_cell(sums, ROW(previous_cell, row)[col]);
  store_lstm_gates(ROW(gates, row) + col, units, unit.gates);
  ROW(cell, row)[col] = unit.cell;
  ROW(hidden, row)[col] = unit.hidden;
  if (PRESENT(output)) ROW(output, row)[col] = MASKED(mask, row, col, unit.hidden);
}

KERNEL lstm_backward(MATRIX(gates), MATRIX(previous_cell), MATRIX(cell), MATRIX(hidden_gradient), MATRIX(cell_gradient),
                     MATRIX(previous_cell_gradient), MATRIX(output_gradient), MASK(mask)) {
  const int units = COLS(cell);
  TAKE_ELEMENT(ROWS(cell), units);
  global float* dh = ROW(hidden_gradient, row) + col;
  if (PRESENT(output_gradient)) *dh += MASKED(mask, row, col, ROW(output_gradient, row)[col]);
  const struct LstmGradient unit =
      lstm_cell_gradient(load_lstm_gates(ROW(gates, row) + col, units), ROW(previous_cell, row)[col],
                         ROW(cell, row)[col], *dh, ROW(cell_gradient, row)[col]);
  store_lstm_gates(ROW(gates, row) + col, units, unit.sums);
  ROW(previous_cell_gradient, row)[col] += unit.previous_cell;
}

struct GruGates gru_gates_with_bias(global const float* at, global const float* bias, int units) {
  const struct GruGates gates = {at[0] + bias[0], at[units] + bias[units], at[2 * units] + bias[2 * units]};
  return gates;
}

void store_gru_gates(global float* at, int units, struct GruGates gates) {
  at[0] = gates.r;
  at[units] = gates.u;
  at[2 * units] = gates.n;
}

KERNEL gru_forward(MATRIX(gates), MATRIX(recurrent_gates), MATRIX(input_bias), MATRIX(recurrent_bias),
                   MATRIX(previous_hidden), MATRIX(hidden), MATRIX(output), MASK(mask)) {
  const int units = COLS(hidden);
  TAKE_ELEMENT(ROWS(hidden), units);
  const struct GruGates p = gru_gates_with_bias(ROW(gates, row) + col, ROW(input_bias, 0) + col, units);
  const struct GruGates q = gru_gates_with_bias(ROW(recurrent_gates, row) + col, ROW(recurrent_bias, 0) + col, units);
  const struct GruOutput unit = gru_cell(p, q, ROW(previous_hidden, row)[col]);
  store_gru_gates(ROW(gates, row) + col, units, unit.gates);
  ROW(recurrent_gates, row)[2 * units + col] = q.n;
  ROW(hidden, row)[col] = unit.hidden;
  if (PRESENT(output)) ROW(output, row)[col] = MASKED(mask, row, col, unit.hidden);
}

KERNEL gru_backward(MATRIX(gates), MATRIX(recurrent_gates), MATRIX(previous_hidden), MATRIX(hidden_gradient),
                    MATRIX(previous_hidden_gradient), MATRIX(output_gradient), MASK(mask)) {
  const int units = COLS(previous_hidden);
  TAKE_ELEMENT(ROWS(previous_hidden), units);
  global float* dh = ROW(hidden_gradient, row) + col;
  if (PRESENT(output_gradient)) *dh += MASKED(mask, row, col, ROW(output_gradient, row)[col]);
  global float* p = ROW(gates, row) + col;
  global float* q = ROW(recurrent_gates, row) + col;
  const struct GruGates saved = {p[0], p[units], p[2 * units]};
  const struct GruGradient unit = gru_cell_gradient(saved, q[2 * units], ROW(previous_hidden, row)[col], *dh);
  store_gru_gates(p, units, unit.p);
  store_gru_gates(q, units, unit.q);
  ROW(previous_hidden_gradient, row)[col] += unit.previous_hidden;
}
