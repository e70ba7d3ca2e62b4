#pragma once

#include <algorithm>
#include <utility>

#include "kernels/backend.h"
#include "kernels/host_memory.h"

namespace nmt::kernels {

// The base of the back ends that compute in host memory, with dense matrices of T, packed sequences and a plain time
// loop.
template <typename T>
class HostBackend : public Backend {
 public:
  [[nodiscard]] Matrix shape(int rows, int cols) const override { return {nullptr, rows, cols, cols, sizeof(T)}; }
  [[nodiscard]] std::byte* allocate(std::size_t bytes) override { return allocate_host(bytes); }
  void release(std::byte* data) noexcept override { release_host(data); }

  void upload(const float* host, Matrix destination) override {
    for (int r = 0; r < destination.rows; ++r, host += destination.cols) {
      std::copy_n(host, destination.cols, destination.row<T>(r));
    }
  }

  void upload(const std::int32_t* host, Indices destination) override {
    std::copy_n(host, destination.size, destination.data);
  }

  void download(Matrix source, float* host) override {
    for (int r = 0; r < source.rows; ++r) host = std::copy_n(source.row<T>(r), source.cols, host);
  }

  void download(Indices source, std::int32_t* host) override { std::copy_n(source.data, source.size, host); }

  [[nodiscard]] SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return SequenceLayout::packed(lengths);
  }

  void sequence(const SequencePlan& plan, const std::function<void(int)>& body) override {
    const int steps = plan.layout->steps();
    for (int i = 0; i < steps; ++i) body(plan.backward ? steps - 1 - i : i);
  }

  LossTotals take_loss() override { return std::exchange(loss_, {}); }
  UpdateCounters update_counters() override { return counters_; }
  void set_update_counters(const UpdateCounters& counters) override { counters_ = counters; }

 protected:
  [[nodiscard]] LossTotals& loss_totals() { return loss_; }
  [[nodiscard]] UpdateCounters& counters() { return counters_; }

 private:
  LossTotals loss_;
  UpdateCounters counters_;
};

}  // namespace nmt::kernels
