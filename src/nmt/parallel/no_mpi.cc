#include "nmt/base/errors.h"
#include "nmt/parallel/mpi_ranks.h"

namespace nmt {

std::unique_ptr<Ranks> join_mpi(double /*timeout_seconds*/) {
  throw Error("a launcher started several processes, but this build has no MPI. Install Open MPI and build again");
}

}  // namespace nmt
