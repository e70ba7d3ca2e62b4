#pragma once

#include <vector>

#include "nmt/profile/record.h"
#include "nmt/trace/events.h"

namespace nmt::trace {

// A kernel, copy or set on a device. In a trace without a device it is an operator or a collective, with the role
// `forward`.
struct Work {
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  Nanoseconds launched = kNoLink;  // The host's call returned at this time.
  Role role = Role::forward;
  bool communicates = false;
};

// Whether a kernel or an annotation of this name is a collective of NCCL, RCCL or Gloo.
[[nodiscard]] bool communicates(std::string_view name);

// Works out how much of the time the work covers, and what the gaps waited for. It sorts the work.
[[nodiscard]] Activity activity_of(std::vector<Work>& work);

}  // namespace nmt::trace
