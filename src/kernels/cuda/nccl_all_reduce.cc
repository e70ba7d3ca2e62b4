#include "kernels/cuda/nccl_all_reduce.h"

#include <nccl.h>

#include <thread>

#include "kernels/cuda/shared_library.h"

namespace nmt::kernels::cuda {
namespace {

// NOLINTBEGIN(*-identifier-naming): the library's names
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclAllReduce);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclCommAbort);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclCommDestroy);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclCommFinalize);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclCommGetAsyncError);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclCommInitRankConfig);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclGetErrorString);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclGetUniqueId);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclGroupEnd);
NMT_IMPORT(NMT_NCCL_LIBRARY, ncclGroupStart);
// NOLINTEND(*-identifier-naming)

void check_nccl(ncclResult_t status, const char* action) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  throw RankLost(std::string("NCCL could not ") + action + ": " + ncclGetErrorString(status));
}

// NCCL has no timeout, and a lost rank would hang any call that waits. So the communicator does not block, and every
// wait is a poll with a deadline.
class NcclAllReduce final : public AllReduce {
 public:
  NcclAllReduce(Gpu& gpu, const RankPlan& plan) : gpu_(gpu), timeout_seconds_(plan.timeout_seconds) {
    gpu_.select();
    event_ = make_event(cudaEventDisableTiming);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);

    ncclUniqueId id{};
    if (plan.rank == 0) check_nccl(ncclGetUniqueId(&id), "start");
    plan.broadcast({id.internal, sizeof(id.internal)}).copy(id.internal, sizeof(id.internal));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t communicator = nullptr;
    const ncclResult_t status = ncclCommInitRankConfig(&communicator, plan.size, id, plan.rank, &config);
    communicator_.reset(communicator);
    check_nccl(status, "connect the GPUs");
    poll("connect the GPUs", /*with_stream=*/false);
  }

  // Whatever is not shut down in good order is aborted, which also ends its kernels.
  ~NcclAllReduce() override {
    gpu_.select();
    if (std::uncaught_exceptions() > 0 || !communicator_) return;
    try {
      check_nccl(ncclCommFinalize(communicator_.get()), "shut down");
      poll("shut down", /*with_stream=*/true);
      ncclCommDestroy(communicator_.release());
    } catch (const std::runtime_error&) {
      communicator_.reset();
    }
  }

  void start(const std::vector<Matrix>& matrices) override {
    order(gpu_.queue(), stream_.get());
    check_nccl(ncclGroupStart(), "sum gradients");
    for (const Matrix& matrix : matrices) {
      check_nccl(ncclAllReduce(matrix.data, matrix.data, values_spanned(matrix), ncclFloat, ncclSum,
                               communicator_.get(), stream_.get()),
                 "sum gradients");
    }
    check_nccl(ncclGroupEnd(), "sum gradients");
    poll("sum gradients", /*with_stream=*/false);
  }

  // The host waits here too. Otherwise its next wait, which has no deadline, could be the one that meets a lost rank.
  void finish() override {
    order(stream_.get(), gpu_.queue());
    gpu_.pause();
    poll("sum gradients", /*with_stream=*/true);
  }

 private:
  void order(cudaStream_t first, cudaStream_t second) {
    check(cudaEventRecord(event_.get(), first), "record an event");
    check(cudaStreamWaitEvent(second, event_.get(), 0), "order two streams");
  }

  [[nodiscard]] bool is_done(const char* action, bool with_stream) const {
    ncclResult_t state = ncclSuccess;
    check_nccl(ncclCommGetAsyncError(communicator_.get(), &state), action);
    check_nccl(state, action);
    if (state == ncclInProgress || !with_stream) return state == ncclSuccess;
    const cudaError_t status = cudaStreamQuery(stream_.get());
    if (status != cudaErrorNotReady) check(status, action);
    return status == cudaSuccess;
  }

  void poll(const char* action, bool with_stream) try {
    for (const profiler::Stopwatch watch; !is_done(action, with_stream); std::this_thread::yield()) {
      if (watch.seconds() > timeout_seconds_)
        throw RankLost(std::string("NCCL could not ") + action + " within -comm_timeout");
    }
  } catch (const RankLost&) {
    communicator_.reset();
    throw;
  }

  Gpu& gpu_;
  double timeout_seconds_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Event event_;
  Owned<ncclComm_t, ncclCommAbort> communicator_;
};

}  // namespace

std::unique_ptr<AllReduce> open_nccl(Gpu& gpu, const RankPlan& plan) {
  return std::make_unique<NcclAllReduce>(gpu, plan);
}

}  // namespace nmt::kernels::cuda
