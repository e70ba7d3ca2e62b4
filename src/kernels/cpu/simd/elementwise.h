#pragma once

#include "kernels/operations.h"

namespace nmt::kernels::cpu {

void copy_rows(Matrix source, Matrix output, Write write);
// As Backend::gather_rows, in fp32.
void copy_picked_rows(Matrix source, Indices rows, Matrix output, Write write);
void lerp_rows(Matrix source, float weight, Matrix output);
// output += factor * source
void add_scaled_rows(Matrix source, float factor, Matrix output);
void column_sums(Matrix source, Matrix output, Write write);
void apply_dropout(Matrix input, const Dropout& mask, Matrix output, Write write);
void apply_tanh(Matrix values);
void apply_tanh_derivative(Matrix output, Matrix gradient);

}  // namespace nmt::kernels::cpu
