// NCCL between emulated GPUs in several processes, which meet in a shared file.

// The module looks these functions up by name.
#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <memory>
#include <utility>

#include "emulation/machine.h"

namespace emulation {

constexpr int kMostRanks = 8;
constexpr std::size_t kSlotValues = 1 << 16;

struct Meeting {
  std::atomic<std::int64_t> arrivals;
  std::array<std::size_t, kMostRanks> counts;
  std::array<std::array<float, kSlotValues>, kMostRanks> slots;
};

struct Member {
  Meeting* meeting = nullptr;
  int rank = 0;
  int size = 0;
  std::int64_t barriers = 0;
  bool ended = false;

  void barrier() {
    ++meeting->arrivals;
    for (++barriers; meeting->arrivals < barriers * size;) usleep(50);
  }

  void sum(const float* in, float* out, std::size_t count) {
    for (std::size_t done = 0; done < count && !ended; done += kSlotValues) {
      const std::size_t part = std::min(kSlotValues, count - done);
      meeting->counts[rank] = count;
      std::copy_n(in + done, part, meeting->slots[rank].begin());
      barrier();
      std::fill_n(out + done, part, 0.0F);
      for (int other = 0; other < size; ++other) {
        if (meeting->counts[other] != count) emulation::fault("the ranks' calls of ncclAllReduce differ");
        for (std::size_t i = 0; i < part; ++i) out[done + i] += meeting->slots[other][i];
      }
      barrier();
    }
  }
};

}  // namespace emulation

using emulation::kMostRanks;
using emulation::Meeting;
using emulation::Member;

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): NCCL's names
struct ncclComm {
  std::shared_ptr<Member> member;
  bool blocking = true;
  bool in_progress = false;  // until its state has been asked for

  ncclResult_t begin() {
    in_progress = !blocking;
    return blocking ? ncclSuccess : ncclInProgress;
  }
};

namespace {

ncclComm_t grouped = nullptr;  // the communicator that the open group has used

}  // namespace

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "emulated error"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  (std::filesystem::temp_directory_path() / "nccl-XXXXXX").string().copy(id->internal, sizeof(id->internal) - 1);
  const int file = mkstemp(id->internal);
  const bool made = file >= 0 && ftruncate(file, sizeof(Meeting)) == 0;
  close(file);
  return made ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank, ncclConfig_t* config) {
  if (size > kMostRanks || rank >= size || config->size != sizeof(ncclConfig_t)) return ncclInvalidArgument;
  const int file = open(id.internal, O_RDWR);
  void* shared = mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED) return ncclSystemError;
  *comm =
      new ncclComm{std::make_shared<Member>(Member{static_cast<Meeting*>(shared), rank, size}), config->blocking != 0};
  (*comm)->member->barrier();
  if (rank == 0) unlink(id.internal);
  return (*comm)->begin();
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  *state = std::exchange(comm->in_progress, false) ? ncclInProgress : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() { return ncclSuccess; }

ncclResult_t ncclGroupEnd() { return grouped != nullptr ? std::exchange(grouped, nullptr)->begin() : ncclSuccess; }

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t comm, cudaStream_t stream) {
  if (comm->in_progress) emulation::fault("an NCCL call while the one before is in progress");
  const bool on_device =
      emulation::is_device_memory(in, count * sizeof(float)) && emulation::is_device_memory(out, count * sizeof(float));
  if (type != ncclFloat || operation != ncclSum || !on_device) return ncclInvalidArgument;
  emulation::count("nccl_sums");
  grouped = comm;
  emulation::submit(stream, {[=, member = comm->member] {
                      member->sum(static_cast<const float*>(in), static_cast<float*>(out), count);
                    }});
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) { return comm->begin(); }

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm->in_progress) emulation::fault("ncclCommDestroy while a call is in progress");
  return ncclCommAbort(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  comm->member->ended = true;
  munmap(comm->member->meeting, sizeof(Meeting));
  delete comm;
  return ncclSuccess;
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)
