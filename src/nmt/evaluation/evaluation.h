#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "nmt/evaluation/test_set.h"
#include "nmt/metrics/significance.h"
#include "nmt/metrics/word_errors.h"

namespace nmt {

constexpr double kSignificanceLevel = 0.05;

struct Score {
  double value = 0;
  ScoreRange interval;
  std::optional<double> p_value;  // Every system but the baseline has one, for its difference from that.
};

struct MetricName {
  std::string_view key;
  std::string_view title;
  bool lower_is_better = false;
};
constexpr std::array<MetricName, 3> kMetricNames{{{"bleu", "BLEU"}, {"chrf", "chrF"}, {"wer", "WER", true}}};

struct SystemScores {
  std::string name;
  std::array<Score, kMetricNames.size()> scores;
  double length_ratio = 0;  // The translations have this many characters for each of the references'.
  // Each has an entry for every line.
  std::vector<Bleu> bleu;
  std::vector<ChrF> chrf;
  std::vector<WordErrors> word_errors;
};

struct Evaluation {
  std::size_t lines = 0;
  std::size_t references = 0;
  BleuTokenizer tokenizer = BleuTokenizer::mteval_13a;
  bool is_word_list = false;  // Each line is then one word to the word error rate.
  std::vector<SystemScores> systems;

  // Text without spaces has BLEU's tokens in the place of words.
  [[nodiscard]] bool counts_characters() const {
    return !is_word_list && (tokenizer == BleuTokenizer::characters || tokenizer == BleuTokenizer::zh);
  }
};

// Scores each system, and tests it against the first. The log gets warnings of what would make the scores mislead.
// Unless the caller knows, the references tell whether they are a word list.
[[nodiscard]] Evaluation evaluate(const TestSet& set, BleuTokenizer tokenizer, std::optional<bool> is_word_list,
                                  Log& log);

// docs/guides/evaluating.md lists the fields.
[[nodiscard]] nlohmann::ordered_json to_json(const Evaluation& evaluation);

}  // namespace nmt
