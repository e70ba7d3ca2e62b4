#include "nmt/data/letter_alignment.h"

#include <array>
#include <ranges>
#include <unordered_map>

#include "kernels/random.h"

namespace nmt {
namespace {

constexpr int kLongestRun = 3;
constexpr int kLongestEntry = 60;  // The probability of a longer one could underflow.

// How often each source token is expected to stand for each run of target tokens.
struct Emissions {
  std::unordered_map<std::uint64_t, double> of_run;
  std::unordered_map<WordId, double> of_token;
};

// The sums over all alignments of one entry. Cell (i, j) has read i source tokens and written j target tokens.
class Lattice {
 public:
  Lattice(const Example& entry, const Emissions& known)
      : entry_(entry),
        rows_(static_cast<int>(entry.source.size())),
        columns_(static_cast<int>(entry.target.size())),
        before_(cell(rows_, columns_) + 1),
        after_(before_.size()) {
    if (std::max(rows_, columns_) > kLongestEntry) return;
    for (int i = 0; i < rows_; ++i) {
      for (int j = 0; j <= columns_; ++j) add_steps(i, j, known);
    }
    before_.front() = after_.back() = 1;
    for (const Step& step : steps_) before_[step.to] += before_[step.from] * step.probability;
    for (const Step& step : std::views::reverse(steps_)) after_[step.from] += after_[step.to] * step.probability;
  }

  void add_counts(Emissions& counts) const {
    for (const Step& step : steps_) {
      const double weight = before_[step.from] * step.probability * after_[step.to];
      if (weight <= 0) continue;
      counts.of_run[step.run] += weight / before_.back();
      counts.of_token[step.token] += weight / before_.back();
    }
  }

  [[nodiscard]] std::vector<EntryCut> cuts() const {
    constexpr double kSure = 0.8;
    std::vector<EntryCut> cuts;
    for (int i = 1; i < rows_; ++i) {
      for (int j = 1; j < columns_; ++j) {
        if (before_[cell(i, j)] * after_[cell(i, j)] > kSure * before_.back()) cuts.push_back({i, j});
      }
    }
    return cuts;
  }

 private:
  struct Step {
    int from;
    int to;
    WordId token;
    std::uint64_t run;  // This hash names the source token with its target tokens.
    double probability;
  };

  [[nodiscard]] int cell(int i, int j) const { return i * (columns_ + 1) + j; }

  void add_steps(int i, int j, const Emissions& known) {
    constexpr std::array<double, kLongestRun + 1> kFirstGuess{0.2, 1, 0.2, 0.02};
    constexpr double kFloor = 1e-4;
    const WordId token = entry_.source[i];
    std::uint64_t run = kernels::hash_counters({static_cast<std::uint64_t>(token)});
    for (int length = 0; length <= kLongestRun && j + length <= columns_; ++length) {
      if (length > 0) run = kernels::hash_counters({run, static_cast<std::uint64_t>(entry_.target[j + length - 1])});
      const auto found = known.of_run.find(run);
      const double learnt = found != known.of_run.end() ? found->second / known.of_token.at(token) : 0;
      steps_.push_back({cell(i, j), cell(i + 1, j + length), token, run, learnt + kFloor * kFirstGuess.at(length)});
    }
  }

  const Example& entry_;
  int rows_;
  int columns_;
  std::vector<double> before_;  // [cells] the probability of all ways to the cell
  std::vector<double> after_;   // [cells] that of all ways from it to the end
  std::vector<Step> steps_;     // Those from a cell come after all that lead to it.
};

}  // namespace

std::vector<std::vector<EntryCut>> sure_cuts(const Batch& entries) {
  constexpr int kRounds = 4;
  Emissions known;
  for (int round = 0; round < kRounds; ++round) {
    Emissions counts;
    for (const Example& entry : entries) Lattice(entry, known).add_counts(counts);
    known = std::move(counts);
  }
  std::vector<std::vector<EntryCut>> cuts;
  for (const Example& entry : entries) cuts.push_back(Lattice(entry, known).cuts());
  return cuts;
}

}  // namespace nmt
