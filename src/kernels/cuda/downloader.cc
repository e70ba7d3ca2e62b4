#include "kernels/cuda/downloader.h"

#include <cstring>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {
namespace {

// Indices are as wide as floats, and so travel as a row of them.
std::vector<std::pair<Matrix, void*>> as_matrices(const Downloads& downloads) {
  std::vector<std::pair<Matrix, void*>> all(downloads.matrices.begin(), downloads.matrices.end());
  for (const auto& [indices, host] : downloads.indices) {
    all.emplace_back(Matrix::over(indices.data, 1, indices.size), host);
  }
  return all;
}

}  // namespace

Downloader::Downloader(Gpu& gpu) : gpu_(gpu), packed_(gpu) {
  packed_.reserve(kTransferBytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kTransferBytes), "allocate pinned memory");
  pinned_.reset(static_cast<float*>(pinned));
}

bool Downloader::has_room(const Downloads& downloads) {
  std::size_t values = 0;
  for (const auto& [source, host] : as_matrices(downloads)) values += source.size();
  return values * sizeof(float) <= kTransferBytes;
}

void Downloader::download(const Downloads& downloads) {
  const std::vector<std::pair<Matrix, void*>> all = as_matrices(downloads);
  std::vector<RowMove> moves;
  std::size_t values = 0;
  for (const auto& [source, host] : all) {
    moves.push_back(
        {.source = source, .output = Matrix::over(packed_.data<float>() + values, source.rows, source.cols)});
    values += source.size();
  }
  move_rows(gpu_.queue(), moves);
  check(cudaMemcpyAsync(pinned_.get(), packed_.data(), values * sizeof(float), cudaMemcpyDeviceToHost, gpu_.queue()),
        "download");
  gpu_.wait();

  const float* arrived = pinned_.get();
  for (const auto& [source, host] : all) {
    std::memcpy(host, arrived, source.size() * sizeof(float));
    arrived += source.size();
  }
}

}  // namespace nmt::kernels::cuda
