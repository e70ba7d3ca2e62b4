#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>

namespace nmt::kernels {

// A back end could not get memory. The caller knows which options decide the size.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The memory is aligned to a cache line, and large blocks ask for huge pages.
[[nodiscard]] std::byte* allocate_host(std::size_t bytes);
void release_host(std::byte* data) noexcept;

// Host memory that grows to the largest request. Growing drops the contents.
class Scratch {
 public:
  template <typename T = std::byte>
  T* reserve(std::size_t count) {
    if (count * sizeof(T) > bytes_) grow(count * sizeof(T));
    return data<T>();
  }

  template <typename T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(data_.get());
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Release {
    void operator()(std::byte* data) const noexcept { release_host(data); }
  };

  void grow(std::size_t bytes);

  std::unique_ptr<std::byte, Release> data_;
  std::size_t bytes_ = 0;
};

}  // namespace nmt::kernels
