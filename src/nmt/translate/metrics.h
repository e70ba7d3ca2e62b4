#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

// These are corpus scores from 0 to 100, as sacreBLEU 2 gives them by default: one reference, and case kept.
namespace nmt {

class OptionTable;

enum class BleuTokenizer : std::uint8_t { mteval_13a, none };

void declare(OptionTable& table, BleuTokenizer& tokenizer);

// Sets punctuation apart by the rules of NIST's mteval-v13a. Spaces may come in runs.
[[nodiscard]] std::string tokenize_13a(std::string line);

struct NgramCounts {
  std::int64_t hypothesis = 0;
  std::int64_t reference = 0;
  std::int64_t matches = 0;
};

// BLEU counts up to 4-grams of words. An order with no match is smoothed as mteval does.
class Bleu {
 public:
  explicit Bleu(BleuTokenizer tokenizer) : tokenizer_(tokenizer) {}

  void add(const std::string& hypothesis, const std::string& reference);
  [[nodiscard]] double score() const;

 private:
  BleuTokenizer tokenizer_;
  std::array<NgramCounts, 4> orders_{};
};

// chrF counts up to 6-grams of characters, without spaces. Recall weighs twice as much as precision.
class ChrF {
 public:
  void add(std::string_view hypothesis, std::string_view reference);
  [[nodiscard]] double score() const;

 private:
  std::array<NgramCounts, 6> orders_{};
};

}  // namespace nmt
