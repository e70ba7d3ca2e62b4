#include <cstring>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/logit_rows.cuh"

// The top-k and the softmax's total come from one pass over the logits, in which each thread keeps its two best words.
// Each rank then goes to the best that any thread holds. Only a thread that wins twice reads its logits again.
namespace nmt::kernels::cuda {
namespace {

using Candidate = std::uint64_t;  // See gpu::rank_key.

__device__ __forceinline__ Candidate candidate_of(float logit, int word) {
  const float value = logit + 0.0F;  // This makes -0 into +0.
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return gpu::rank_key(bits, word);
}

struct BestTwo {
  // Considers the ordinary words of a float4 that rank below `bound`.
  __device__ __forceinline__ void offer(const TopK& search, int col, Float4 logits, Candidate bound) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Candidate candidate = candidate_of(logits[i], col + i);
      const bool counts = col + i >= search.reserved && col + i < search.logits.cols && candidate < bound;
      if (!counts || candidate <= second) continue;
      second = candidate < first ? candidate : first;
      first = candidate < first ? first : candidate;
    }
  }

  Candidate first = 0;
  Candidate second = 0;
};

template <bool kAligned>
__global__ void __launch_bounds__(kMaxRowThreads) top_k_kernel(TopK search) {
  const int row = blockIdx.x;
  const Float4View<kAligned> logits(search.logits);
  const Float4View<kAligned> bias(search.bias);
  const ScalarView log_probs(search.log_probs);
  std::int32_t* words = search.words.data + std::ptrdiff_t{row} * log_probs.cols;

  BestTwo best;
  const float log_sum =
      log_sum_exp(logits, bias, [&](int col, Float4 x) { best.offer(search, col, x, ~Candidate{0}); });
  for (int rank = search.reserved; rank < log_probs.cols; ++rank) {
    const Candidate winner = block_reduce(best.first, Max());
    if (winner != best.first) continue;
    words[rank] = gpu::word_of(winner);
    best = {best.second, 0};
    if (best.first != 0) continue;
    for_own_logits(logits, bias, [&](int col, Float4 x) { best.offer(search, col, x, winner); });
  }
  __syncthreads();  // The words are complete.

  for (int rank = threadIdx.x; rank < log_probs.cols; rank += blockDim.x) {
    if (rank < search.reserved) words[rank] = rank;
    log_probs.set(row, rank, logits.at(row, words[rank]) + bias.at(0, words[rank]) - log_sum);
  }
  const ScalarView forced_log_probs(search.forced_log_probs);
  for (int k = threadIdx.x; k < forced_log_probs.cols; k += blockDim.x) {
    const int word = search.forced.data[std::ptrdiff_t{row} * forced_log_probs.cols + k];
    forced_log_probs.set(row, k, logits.at(row, word) + bias.at(0, word) - log_sum);
  }
}

}  // namespace

void log_softmax_top_k(cudaStream_t stream, const TopK& search) {
  launch(are_aligned({search.logits, search.bias}) ? top_k_kernel<true> : top_k_kernel<false>, search.logits.rows,
         threads_for_row(search.logits.cols), stream, search);
}

}  // namespace nmt::kernels::cuda
