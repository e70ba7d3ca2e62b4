#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <utility>

#include "kernels/matrix.h"

namespace nmt::kernels {

// A back end's own forms of one weight, such as the CPU's packed panels or the GPU's bf16 copy.
class PackedCopies {
 public:
  virtual ~PackedCopies() = default;

  // The weight now has these values. The copies follow at once, or before a GEMM next reads them.
  virtual void refresh(Matrix values) = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

// A matrix that many GEMMs read between two changes. The handle owns the packed copies that its back end makes, so they
// live exactly as long as it does, and it must not outlive that back end. Like a Matrix it is a view: a const handle
// cannot be pointed elsewhere, but its values and copies can change.
class Weight {
 public:
  Weight() = default;
  explicit Weight(Matrix values) : values_(values) {}

  [[nodiscard]] Matrix values() const { return values_; }

  // Returns a range of the columns as a weight of its own. The same range always gives the same handle, so every
  // network of a model uses one set of copies.
  [[nodiscard]] const Weight& columns(int first, int count) const {
    const Matrix range = values_.columns(first, count);
    if (count == values_.cols) return *this;
    for (const Weight& part : parts_) {
      if (part.values_.data == range.data && part.values_.cols == count) return part;
    }
    return parts_.emplace_back(range);
  }
  [[nodiscard]] const std::list<Weight>& parts() const { return parts_; }

  // Counts the memory of its packed copies, and of those of its parts.
  [[nodiscard]] std::size_t packed_bytes() const {
    std::size_t bytes = copies_ ? copies_->bytes() : 0;
    for (const Weight& part : parts_) bytes += part.packed_bytes();
    return bytes;
  }

  // Whatever writes the values must call this before the next GEMM. Backend::update does so itself.
  void values_changed() const {
    ++version_;
    if (copies_) copies_->refresh(values_);
    for (const Weight& part : parts_) part.values_changed();
  }
  // On the host's back ends, this rises with each change.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  // Points a weight without parts at other values, of the same width and at most its first height.
  void rebind(Matrix values) {
    values_ = values;
    values_changed();
  }

  // These two are for the back end, which alone knows the copies' type. `copies` is null until it has set them.
  template <class Copies>
  [[nodiscard]] Copies* copies() const {
    return static_cast<Copies*>(copies_.get());
  }
  void set_copies(std::unique_ptr<PackedCopies> copies) const { copies_ = std::move(copies); }

 private:
  Matrix values_;
  mutable std::uint64_t version_ = 0;
  mutable std::unique_ptr<PackedCopies> copies_;
  mutable std::list<Weight> parts_;
};

// Two weights of one height that stand for [left right].
struct WeightPair {
  const Weight& left;
  const Weight& right;
};

}  // namespace nmt::kernels
