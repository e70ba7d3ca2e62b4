#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace nmt {

// Finds where two aligned files stop being aligned. A long sentence has a long translation, so after a lost line the
// lengths agree with those of another line, and no longer with their own.
class LengthDrift {
 public:
  struct Shift {
    std::int64_t line = 0;
    int offset = 0;  // From that line on, a source's translation lies this many lines further down.
  };

  void add(std::size_t source_bytes, std::size_t target_bytes, std::int64_t line);

  // Returns the first shift, if enough of the pairs suffer from one.
  [[nodiscard]] std::optional<Shift> shift() const;
  // Returns the line from which the lengths of sentences agree no better than by chance, if many pairs are so.
  [[nodiscard]] std::optional<std::int64_t> unrelated_from() const;

 private:
  static constexpr int kMaxOffset = 32;

  // Each offset has a cumulative sum (CUSUM) of how much better it fits than none does.
  struct Evidence {
    float sum = 0;
    std::int64_t first_line = 0;
  };

  // These sums over a run of pairs give the correlation of their lengths' logarithms.
  struct Block {
    [[nodiscard]] bool is_unrelated() const;

    std::int64_t first_line = 0;
    int pairs = 0;
    double bytes = 0;
    std::array<double, 2> sums{};
    std::array<double, 2> squares{};
    double products = 0;
  };

  void add_to_block(std::size_t bytes, std::int64_t line);
  void weigh(std::int64_t line);

  // These are the last changes in the logarithm of each side's length, newest first. A change from the line before
  // depends neither on the languages' ratio nor on the corpus's order.
  std::array<std::array<float, kMaxOffset + 1>, 2> changes_{};
  std::array<float, 2> last_{};
  std::array<std::array<Evidence, kMaxOffset>, 2> evidence_{};  // [the side that is ahead][offset - 1]
  std::optional<Shift> first_;
  std::int64_t pairs_ = 0;
  std::int64_t shifted_pairs_ = 0;
  Block block_;
  std::int64_t unrelated_pairs_ = 0;
  std::optional<std::int64_t> first_unrelated_line_;
};

}  // namespace nmt
