#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/update_step.h"

namespace nmt::kernels::cpu {

[[nodiscard]] double sum_of_squares(Matrix values);
void sgd_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range gradient_rows);
void adaptive_rows(UpdateMethod method, const ParameterUpdate& parameter, const UpdateStep& step, Range value_rows);

}  // namespace nmt::kernels::cpu
