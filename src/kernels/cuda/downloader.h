#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// Fetches several results with one transfer and one wait: a kernel packs them, and they travel to pinned memory.
class Downloader {
 public:
  explicit Downloader(Gpu& gpu);

  [[nodiscard]] static bool has_room(const Downloads& downloads);
  void download(const Downloads& downloads);

 private:
  Gpu& gpu_;
  DeviceBuffer packed_;
  Owned<float*, cudaFreeHost> pinned_;
};

}  // namespace nmt::kernels::cuda
