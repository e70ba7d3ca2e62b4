#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/operations.h"

namespace nmt::kernels::cpu {

void lstm_forward_rows(const LstmForward& cell, Range rows);
void lstm_backward_rows(const LstmBackward& cell, Range rows);

}  // namespace nmt::kernels::cpu
