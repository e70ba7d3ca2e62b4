#include "nmt/search/candidates.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "kernels/random.h"

namespace nmt {
namespace {

// Where there is no room for every bank, a term's token is taken to be worth this much log-probability. So greedy
// search begins a term where the model finds that not far less likely than its own choice. On Multi30K's validation
// set, lower values placed terms worse.
constexpr double kTermTokenWorth = 5;

double worth_of(const Candidate& candidate) { return candidate.rank + kTermTokenWorth * candidate.bank; }

double gumbel_noise(std::uint64_t key, WordId word) {
  const std::uint64_t bits = kernels::hash_counters({key, static_cast<std::uint64_t>(word)}) >> 12U;
  return -std::log(-std::log((static_cast<double>(bits) + 0.5) * 0x1p-52));
}

}  // namespace

void keep_best(std::vector<Candidate>& candidates, int width) {
  const auto kept_end = candidates.begin() + std::min<std::ptrdiff_t>(width, std::ssize(candidates));
  std::ranges::partial_sort(candidates, kept_end, {},
                            [](const Candidate& c) { return std::tuple(-c.rank, c.parent, c.word); });
  candidates.erase(kept_end, candidates.end());
}

// Every bank's best goes ahead of any bank's second best, and so on.
void allocate_beam(std::vector<Candidate>& candidates, int width) {
  keep_best(candidates, static_cast<int>(candidates.size()));
  std::map<int, int> bank_sizes;
  std::vector<std::pair<int, Candidate>> by_round;
  for (const Candidate& candidate : candidates) by_round.emplace_back(bank_sizes[candidate.bank]++, candidate);
  std::ranges::stable_sort(by_round, {},
                           [](const auto& entry) { return std::pair(entry.first, -worth_of(entry.second)); });
  candidates.clear();
  for (int i = 0; i < width && i < std::ssize(by_round); ++i) candidates.push_back(by_round[i].second);
  keep_best(candidates, width);
}

// The largest of the scores, each plus Gumbel noise, is a draw from their softmax. The noise belongs to the word, so
// a rounding that reorders the candidates does not change the draw.
Candidate draw_sample(std::vector<Candidate> candidates, const SearchOptions& options, std::uint64_t key) {
  std::ranges::stable_sort(candidates, std::greater{}, worth_of);
  if (std::ssize(candidates) > options.top_k()) candidates.resize(options.top_k());
  return std::ranges::max(candidates, {}, [&](const Candidate& candidate) {
    return (candidate.log_prob + kTermTokenWorth * candidate.bank) / options.sampling_temperature +
           gumbel_noise(key, candidate.word);
  });
}

}  // namespace nmt
