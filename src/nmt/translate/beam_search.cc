#include "nmt/translate/beam_search.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

// One sentence's search.
class Beam {
 public:
  Beam(const SearchOptions& options, int source_length) : options_(options), source_length_(source_length) {
    constexpr float kLeastCoverage = 1e-4F;  // The floor keeps the logarithm finite.
    if (options.coverage_norm > 0) live_[0].coverage.assign(source_length, kLeastCoverage);
  }

  // Appends this beam's hypotheses to the next step's batch.
  void request(int sentence, std::vector<Continuation>& batch) {
    first_row_ = static_cast<int>(batch.size());
    for (const Live& live : live_)
      batch.push_back({sentence, live.parent_row, live.last == kNoIndex ? kBos : trail_[live.last].word});
  }

  // Keeps the best extensions, and sets aside those that end.
  void advance(const TopKWords& choices) {
    ++length_;
    std::vector<Candidate> candidates;
    for (int i = 0; i < std::ssize(live_); ++i) extend(i, choices, candidates);
    const auto kept_end = candidates.begin() + std::min<std::ptrdiff_t>(options_.beam_size, std::ssize(candidates));
    std::ranges::partial_sort(candidates, kept_end, {},
                              [](const Candidate& c) { return std::tuple(-c.rank, c.parent, c.word); });
    candidates.erase(kept_end, candidates.end());

    for (const Candidate& candidate : candidates) {
      if (candidate.word == kEos) finish(candidate);
    }
    // Without a length or coverage normalisation, scores only fall, so what is behind now could never win.
    const bool can_rise = options_.length_norm > 0 || options_.coverage_norm > 0;
    std::vector<Live> next;
    for (const Candidate& candidate : candidates) {
      if (candidate.word == kEos) continue;
      const bool behind = std::ssize(finished_) == options_.n_best && candidate.rank <= finished_.back().score;
      if (behind && (!can_rise || next.empty())) break;
      next.push_back(successor(candidate, choices));
    }
    live_ = std::move(next);
  }

  [[nodiscard]] std::vector<Hypothesis> take_results() { return std::move(finished_); }

 private:
  // Hypotheses share their beginnings, so each is a chain of links back to the start.
  struct Link {
    int previous;
    WordId word;
    std::vector<float> attention;
  };

  struct Live {
    int last = kNoIndex;  // The last word is an index into the trail.
    double log_prob = 0;
    int parent_row = kNoIndex;
    int unknowns = 0;
    std::vector<float> coverage;
    bool has_text = false;
    double coverage_penalty = 0;
  };

  struct Candidate {
    double rank;
    double log_prob;
    int parent;
    WordId word;
  };

  [[nodiscard]] double rank_of(double log_prob, int length, const Live& live) const {
    return (options_.length_norm > 0 ? log_prob / std::pow((5.0 + length) / 6, options_.length_norm) : log_prob) +
           live.coverage_penalty;
  }

  [[nodiscard]] std::span<const float> attention_of(int i, const TopKWords& choices) const {
    return std::span(choices.attention).subspan((first_row_ + i) * choices.attention_per_row, source_length_);
  }

  [[nodiscard]] bool is_blank(WordId word) const { return std::ranges::count(options_.blank_words, word) > 0; }

  [[nodiscard]] bool allows(const Live& live, WordId word) const {
    if (word == kEos) return live.has_text;
    if (length_ == options_.max_sent_length && !live.has_text && is_blank(word)) return false;
    if (word == kUnknown && live.unknowns == options_.max_num_unks) return false;
    return word != kPad && word != kBos && length_ <= options_.max_sent_length;
  }

  void extend(int i, const TopKWords& choices, std::vector<Candidate>& candidates) {
    Live& live = live_[i];
    live.coverage_penalty = 0;
    for (std::size_t j = 0; j < live.coverage.size(); ++j) {
      live.coverage[j] += attention_of(i, choices)[j];
      live.coverage_penalty += options_.coverage_norm * std::log(std::min(live.coverage[j], 1.0F));
    }
    for (const auto [word, log_prob] : choices.row(first_row_ + i)) {
      if (std::isnan(log_prob)) throw Error("the model's scores are not numbers: its weights have diverged");
      if (!allows(live, word)) continue;
      const double weight = word == kEos && options_.eos_norm > 0 ? options_.eos_norm * source_length_ / length_ : 1;
      const double total = live.log_prob + weight * log_prob;
      candidates.push_back({rank_of(total, length_, live), total, i, word});
    }
  }

  Live successor(const Candidate& candidate, const TopKWords& choices) {
    const Live& parent = live_[candidate.parent];
    const std::span<const float> attention =
        options_.keeps_attention ? attention_of(candidate.parent, choices) : std::span<const float>();
    trail_.push_back({parent.last, candidate.word, {attention.begin(), attention.end()}});
    return {static_cast<int>(trail_.size()) - 1,
            candidate.log_prob,
            first_row_ + candidate.parent,
            parent.unknowns + (candidate.word == kUnknown ? 1 : 0),
            parent.coverage,
            parent.has_text || !is_blank(candidate.word)};
  }

  void finish(const Candidate& candidate) {
    const Live& parent = live_[candidate.parent];
    // The length counts BOS, as OpenNMT's does.
    Hypothesis hypothesis{.score = rank_of(candidate.log_prob, length_ + 1, parent)};
    for (int link = parent.last; link != kNoIndex; link = trail_[link].previous) {
      hypothesis.words.push_back(trail_[link].word);
      if (options_.keeps_attention) hypothesis.attention.push_back(trail_[link].attention);
    }
    std::ranges::reverse(hypothesis.words);
    std::ranges::reverse(hypothesis.attention);
    const auto place = std::ranges::upper_bound(finished_, hypothesis.score, std::greater{}, &Hypothesis::score);
    finished_.insert(place, std::move(hypothesis));
    if (std::ssize(finished_) > options_.n_best) finished_.pop_back();
  }

  const SearchOptions& options_;
  int source_length_;
  int length_ = 0;  // Every candidate has this length.
  int first_row_ = 0;
  std::vector<Link> trail_;
  std::vector<Live> live_{Live{}};
  std::vector<Hypothesis> finished_;
};

}  // namespace

std::vector<std::vector<Hypothesis>> beam_search(const std::vector<int>& source_lengths, const SearchOptions& options,
                                                 const NextWords& next_words, profiler::Profiler* profiler) {
  std::vector<Beam> beams;
  for (const int length : source_lengths) beams.emplace_back(options, length);
  while (true) {
    std::vector<Continuation> batch;
    for (int sentence = 0; sentence < std::ssize(beams); ++sentence) beams[sentence].request(sentence, batch);
    if (batch.empty()) break;
    const TopKWords choices = next_words(batch);
    const profiler::Scope scope(profiler, "search");
    for (Beam& beam : beams) beam.advance(choices);
  }
  std::vector<std::vector<Hypothesis>> results;
  for (Beam& beam : beams) results.push_back(beam.take_results());
  return results;
}

}  // namespace nmt
