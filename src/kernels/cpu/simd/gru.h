#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/operations.h"

namespace nmt::kernels::cpu {

void gru_forward_rows(const GruForward& cell, Range rows);
void gru_backward_rows(const GruBackward& cell, Range rows);

}  // namespace nmt::kernels::cpu
