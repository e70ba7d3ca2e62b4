#include "nmt/metrics/consensus.h"

#include <unordered_map>

#include "nmt/metrics/metrics.h"
#include "nmt/metrics/ngrams.h"

namespace nmt {
namespace {

// The k-th copy of an n-gram matches in each sample that has k or more. So it is counted as an n-gram of its own.
void number_copies(Hashes& sorted) {
  std::uint64_t last = 0;
  std::uint64_t copies = 0;
  for (std::uint64_t& ngram : sorted) {
    copies = ngram == last ? copies + 1 : 0;
    last = ngram;
    ngram += copies;
  }
}

template <class Metric>
void add_expected_scores(const std::vector<Hashes>& samples, std::vector<double>& scores) {
  const auto count = static_cast<double>(samples.size());
  std::vector<Metric> metrics(samples.size());
  std::vector<std::vector<Hashes>> ngrams;  // [samples][orders]
  for (const Hashes& units : samples) ngrams.push_back(ngrams_of(units, metrics[0].orders.size()));
  std::unordered_map<std::uint64_t, int> holders;
  for (std::size_t n = 0; n < metrics[0].orders.size(); ++n) {
    holders.clear();
    double all = 0;
    for (std::vector<Hashes>& sample : ngrams) {
      number_copies(sample[n]);
      for (const std::uint64_t ngram : sample[n]) ++holders[ngram];
      all += static_cast<double>(sample[n].size());
    }
    for (std::size_t i = 0; i < samples.size(); ++i) {
      double matches = 0;
      for (const std::uint64_t ngram : ngrams[i][n]) matches += holders[ngram];
      metrics[i].orders[n] = {static_cast<double>(ngrams[i][n].size()), all / count, matches / count};
    }
  }
  for (std::size_t i = 0; i < samples.size(); ++i) scores[i] += metrics[i].score();
}

}  // namespace

std::vector<double> expected_scores(std::span<const std::string> samples) {
  if (samples.empty()) return {};
  std::vector<Hashes> characters;
  std::vector<Hashes> words;
  for (const std::string& sample : samples) {
    characters.push_back(hash_characters(sample));
    words.push_back(hash_words(tokenize_for_bleu(sample, BleuTokenizer::mteval_13a)));
  }
  std::vector<double> scores(samples.size());
  add_expected_scores<ChrF>(characters, scores);
  add_expected_scores<Bleu>(words, scores);
  return scores;
}

}  // namespace nmt
