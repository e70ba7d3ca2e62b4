#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/operations.h"

namespace nmt::kernels::cpu {

void attention_forward_rows(const AttentionForward& attention, Range rows);
void attention_backward_rows(const AttentionBackward& attention, Range rows);
void attention_backward_memory_groups(const AttentionMemoryBackward& pass, Range groups);

}  // namespace nmt::kernels::cpu
