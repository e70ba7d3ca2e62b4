#include "nmt/translate/beam_search.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "nmt/errors.h"

namespace nmt {
namespace {

// One sentence's search.
class Beam {
 public:
  // Appends this beam's hypotheses to the next step's batch.
  void request(int sentence, std::vector<Continuation>& batch) {
    first_row_ = static_cast<int>(batch.size());
    for (const Live& live : live_) {
      batch.push_back({sentence, live.parent_row, live.words.empty() ? kBegin : live.words.back()});
    }
  }

  // Keeps the best extensions, and sets aside those that end.
  void advance(const WordChoices& choices, const SearchOptions& options) {
    std::vector<Candidate> candidates = extensions(choices, options.max_sent_length);
    const auto kept_end = candidates.begin() + std::min<std::ptrdiff_t>(options.beam_size, std::ssize(candidates));
    std::ranges::partial_sort(candidates, kept_end, {},
                              [](const Candidate& c) { return std::tuple(-c.score, c.parent, c.word); });
    candidates.erase(kept_end, candidates.end());

    std::vector<Live> next;
    for (const Candidate& candidate : candidates) {
      if (best_ && candidate.score <= best_->score) break;  // scores only fall, so it could never win
      std::vector<WordId> words = live_[candidate.parent].words;
      if (candidate.word == kEnd) {
        best_ = {std::move(words), candidate.score};
      } else {
        words.push_back(candidate.word);
        next.push_back({std::move(words), candidate.score, first_row_ + candidate.parent});
      }
    }
    live_ = std::move(next);
  }

  [[nodiscard]] Hypothesis result() const { return best_.value_or(Hypothesis{}); }

 private:
  struct Live {
    std::vector<WordId> words;
    double score = 0;
    int parent_row = kNoIndex;
  };

  struct Candidate {
    double score;
    int parent;
    WordId word;
  };

  [[nodiscard]] std::vector<Candidate> extensions(const WordChoices& choices, int max_length) const {
    std::vector<Candidate> candidates;
    for (int i = 0; i < std::ssize(live_); ++i) {
      const auto length = std::ssize(live_[i].words);
      for (const auto [word, log_prob] : choices.row(first_row_ + i)) {
        if (std::isnan(log_prob)) throw Error("the model's scores are not numbers: its weights have diverged");
        const bool allowed = word == kEnd ? length > 0 : word != kPad && word != kBegin && length < max_length;
        if (allowed) candidates.push_back({live_[i].score + log_prob, i, word});
      }
    }
    return candidates;
  }

  std::vector<Live> live_{Live{}};
  std::optional<Hypothesis> best_;
  int first_row_ = 0;
};

}  // namespace

std::vector<Hypothesis> beam_search(int sentences, const SearchOptions& options, const NextWords& next_words,
                                    profiler::Profiler* profiler) {
  std::vector<Beam> beams(sentences);
  while (true) {
    std::vector<Continuation> batch;
    for (int sentence = 0; sentence < sentences; ++sentence) beams[sentence].request(sentence, batch);
    if (batch.empty()) break;
    const WordChoices choices = next_words(batch);
    const profiler::Scope scope(profiler, "search");
    for (Beam& beam : beams) beam.advance(choices, options);
  }
  std::vector<Hypothesis> results;
  results.reserve(beams.size());
  for (const Beam& beam : beams) results.push_back(beam.result());
  return results;
}

}  // namespace nmt
