#pragma once

#include <memory>

#include "nmt/base/ranks.h"

namespace nmt {

// Joins the MPI job that this process is part of. Throws if it was built without MPI.
[[nodiscard]] std::unique_ptr<Ranks> join_mpi(double timeout_seconds);

}  // namespace nmt
