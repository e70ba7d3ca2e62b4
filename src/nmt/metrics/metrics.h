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

// The counts are whole, unless they are means over samples.
struct NgramCounts {
  double hypothesis = 0;
  double reference = 0;
  double matches = 0;
};

// A metric holds the counts of one sentence, or their sum over a corpus.

// BLEU counts up to 4-grams of words. An order with no match is smoothed as mteval does.
struct Bleu {
  [[nodiscard]] static Bleu of(std::string_view hypothesis, References references, BleuTokenizer tokenizer);
  Bleu& operator+=(const Bleu& more);
  [[nodiscard]] double score() const;

  std::array<NgramCounts, 4> orders{};  // Only the first counts the references, by the closest one's length.
};

// chrF counts up to 6-grams of characters, without spaces. Recall weighs twice as much as precision.
struct ChrF {
  // The sentence counts against the reference that gives it the best score.
  [[nodiscard]] static ChrF of(std::string_view hypothesis, References references);
  ChrF& operator+=(const ChrF& more);
  [[nodiscard]] double score() const;

  std::array<NgramCounts, 6> orders{};
};

}  // namespace nmt
