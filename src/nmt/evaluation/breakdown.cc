#include "nmt/evaluation/breakdown.h"

#include <map>
#include <unordered_map>

#include "nmt/metrics/ngrams.h"

namespace nmt {
namespace {

// Each bucket holds the values from its own start up to the next one's.
template <std::size_t kBuckets>
struct Ranges {
  std::array<std::int64_t, kBuckets> starts;

  [[nodiscard]] std::size_t find(std::int64_t value) const {
    return std::ranges::upper_bound(starts, value) - starts.begin() - 1;
  }
  [[nodiscard]] std::string label(std::size_t i) const {
    if (i + 1 == kBuckets) return fmt::format("{}+", starts.at(i));
    return starts.at(i + 1) == starts.at(i) + 1 ? std::to_string(starts.at(i))
                                                : fmt::format("{}–{}", starts.at(i), starts.at(i + 1) - 1);
  }
};

Hashes sorted_words(std::string_view line, BleuTokenizer tokenizer) {
  return ngrams_of(hash_words(tokenize_for_bleu(line, tokenizer)), 1)[0];
}

}  // namespace

std::vector<Bucket> quality_by_length(const TestSet& set, const Evaluation& evaluation) {
  constexpr Ranges<7> kWords{{0, 5, 10, 15, 20, 30, 50}};
  constexpr Ranges<7> kLetters{{0, 4, 6, 8, 10, 13, 17}};
  const Ranges<7>& ranges = evaluation.is_word_list ? kLetters : kWords;
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t line = 0; const std::string& text : set.references[0].lines) {
    const Hashes words = sorted_words(text, evaluation.tokenizer);
    groups[ranges.find(std::ssize(evaluation.is_word_list ? hash_characters(text) : words))].push_back(line++);
  }
  std::vector<Bucket> buckets;
  for (const auto& [group, lines] : groups) {
    Bucket& bucket = buckets.emplace_back(Bucket{ranges.label(group), lines.size()});
    for (const SystemScores& system : evaluation.systems) {
      ChrF chrf;
      WordErrors errors;
      for (const std::size_t line : lines) {
        chrf += system.chrf[line];
        errors += system.word_errors[line];
      }
      bucket.scores.push_back(evaluation.is_word_list ? 100 - errors.score() : chrf.score());
    }
  }
  return buckets;
}

std::vector<Bucket> quality_by_frequency(const TestSet& set, const Evaluation& evaluation, const Texts& counted) {
  constexpr Ranges<7> kFrequencies{{0, 1, 2, 5, 10, 100, 1000}};
  std::unordered_map<std::uint64_t, std::int64_t> frequencies;
  for (const std::string& line : counted) {
    for (const std::uint64_t word : sorted_words(line, evaluation.tokenizer)) ++frequencies[word];
  }
  std::vector<Bucket> buckets;
  for (std::size_t i = 0; i < kFrequencies.starts.size(); ++i) buckets.push_back({kFrequencies.label(i)});
  for (const NamedLines& system : set.systems) {
    std::vector<NgramCounts> counts(buckets.size());
    const auto count = [&](const Hashes& words, double NgramCounts::* field) {
      for (const std::uint64_t word : words) ++(counts[kFrequencies.find(frequencies[word])].*field);
    };
    for (std::size_t line = 0; line < set.size(); ++line) {
      const Hashes ours = sorted_words(system.lines[line], evaluation.tokenizer);
      const Hashes theirs = sorted_words(set.references[0].lines[line], evaluation.tokenizer);
      Hashes shared;
      std::ranges::set_intersection(ours, theirs, std::back_inserter(shared));
      count(ours, &NgramCounts::hypothesis);
      count(theirs, &NgramCounts::reference);
      count(shared, &NgramCounts::matches);
    }
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      buckets[i].count = static_cast<std::size_t>(counts[i].reference);
      buckets[i].scores.push_back(200 * counts[i].matches / std::max(counts[i].hypothesis + counts[i].reference, 1.0));
    }
  }
  std::erase_if(buckets, [](const Bucket& bucket) { return bucket.count == 0; });
  return buckets;
}

// Of two lines that are equally bad, the longer has more to show.
std::vector<std::size_t> worst_lines(const SystemScores& system, std::size_t count) {
  std::vector<std::size_t> lines;
  for (std::size_t line = 0; line < system.chrf.size(); ++line) {
    if (system.word_errors[line].edits > 0) lines.push_back(line);
  }
  std::ranges::stable_sort(lines, {}, [&](std::size_t line) {
    return std::pair(system.chrf[line].score(), -system.chrf[line].orders[0].reference);
  });
  lines.resize(std::min(lines.size(), count));
  return lines;
}

}  // namespace nmt
