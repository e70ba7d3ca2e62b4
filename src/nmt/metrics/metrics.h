#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// These are corpus scores from 0 to 100, as sacreBLEU 2 gives them by default. They take text as it is written: case is
// kept, and nothing is normalised.
namespace nmt {

class OptionTable;

// Only a CorpusScorer takes `automatic`, since the choice needs all the references.
enum class BleuTokenizer : std::uint8_t { mteval_13a, none, zh, characters, automatic };
constexpr std::array<std::string_view, 5> kBleuTokenizerNames{"13a", "none", "zh", "char", "auto"};

// A saved configuration names one of these whether or not it asks for BLEU.
constexpr bool is_usual(BleuTokenizer tokenizer) {
  return tokenizer == BleuTokenizer::automatic || tokenizer == BleuTokenizer::mteval_13a;
}

void declare(OptionTable& table, BleuTokenizer& tokenizer);

// Puts ASCII spaces between the line's tokens. They may come in runs.
[[nodiscard]] std::string tokenize_for_bleu(std::string_view line, BleuTokenizer tokenizer);

// A sentence has one reference or more.
using References = std::span<const std::string>;

struct NgramCounts {
  std::int64_t hypothesis = 0;
  std::int64_t reference = 0;
  std::int64_t matches = 0;
};

// BLEU counts up to 4-grams of words. An order with no match is smoothed as mteval does.
class Bleu {
 public:
  explicit Bleu(BleuTokenizer tokenizer) : tokenizer_(tokenizer) {}

  void add(std::string_view hypothesis, References references);
  [[nodiscard]] double score() const;

 private:
  BleuTokenizer tokenizer_;
  std::array<NgramCounts, 4> orders_{};  // Only the first counts the references, by the closest one's length.
};

// chrF counts up to 6-grams of characters, without spaces. Recall weighs twice as much as precision.
class ChrF {
 public:
  // The sentence counts against the reference that gives it the best score.
  void add(std::string_view hypothesis, References references);
  [[nodiscard]] double score() const { return score_of(orders_); }

 private:
  using Orders = std::array<NgramCounts, 6>;

  [[nodiscard]] static double score_of(const Orders& orders);

  Orders orders_{};
};

}  // namespace nmt
