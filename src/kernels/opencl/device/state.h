#pragma once

#include "kernels/portable.h"

// This state stays on the device. Many GPUs have no double, so none is used.
NMT_BEGIN_NAMESPACE(nmt::kernels::opencl)

// The two floats of a long sum together keep about 48 bits.
struct WideSum {
  float rounded, remainder;
};

struct DeviceLoss {
  struct WideSum negative_log_likelihood, objective;
};

// These are UpdateCounters, and the UpdateStep of the update that is under way.
struct DeviceUpdate {
  long applied, skipped, skipped_in_a_row;
  float gradient_norm, gradient_scale, step_size, variance_correction;
};

// Each work item adds up this many squares of a gradient.
NMT_CONSTANT int kSquaresPerItem = 32;

NMT_END_NAMESPACE
