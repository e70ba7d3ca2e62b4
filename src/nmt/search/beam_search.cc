#include "nmt/search/beam_search.h"

#include <algorithm>
#include <cmath>

#include "kernels/random.h"
#include "nmt/base/errors.h"
#include "nmt/search/candidates.h"

namespace nmt {
namespace {

// After a term, the likeliest pieces may all be endings for it, which are barred. So the row has this many more.
constexpr int kChoicesAfterTerm = 20;

int length_limit(const SearchOptions& options, int source_length, const Constraints& constraints) {
  double limit = options.max_sent_length;
  if (options.max_length_ratio > 0)
    limit = std::min(limit, std::ceil(options.max_length_ratio * source_length) + options.length_allowance);
  const int forced = static_cast<int>(constraints.prefix.size()) + constraints.term_tokens();
  return std::max({static_cast<int>(limit), options.min_sent_length, forced});
}

// Returns the words that would complete an n-gram for the second time.
std::vector<WordId> repeating_words(const std::vector<WordId>& words, int n) {
  std::vector<WordId> repeating;
  for (auto end = n - 1; end < std::ssize(words); ++end) {
    const bool repeats = std::equal(words.end() - (n - 1), words.end(), words.begin() + end - (n - 1));
    if (repeats && std::ranges::count(repeating, words[end]) == 0) repeating.push_back(words[end]);
  }
  return repeating;
}

// Where scores can rise, or terms share out the beam, the moment of stopping decides the best hypothesis. So there it
// must not depend on how many were asked for.
int finished_to_keep(const SearchOptions& options, const Constraints& constraints) {
  const bool stop_matters = options.scores_can_rise() || !constraints.terms.empty();
  return stop_matters && !options.samples() ? options.beam_size : options.results();
}

// One sentence's search.
class Beam {
 public:
  Beam(const SearchOptions& options, int source_length, const Constraints& constraints)
      : options_(options),
        constraints_(constraints),
        source_length_(source_length),
        term_tokens_(constraints.term_tokens()),
        max_length_(length_limit(options, source_length, constraints)),
        wanted_(finished_to_keep(options, constraints)),
        live_(options.samples() ? options.results() : 1) {
    constexpr float kLeastCoverage = 1e-4F;  // The floor keeps the logarithm finite.
    for (int i = 0; i < std::ssize(live_); ++i) {
      if (options.coverage_norm > 0) live_[i].coverage.assign(source_length, kLeastCoverage);
      live_[i].sample = i;
    }
  }

  // Appends this beam's hypotheses to the next step.
  void request(int sentence, SearchStep& step) {
    first_row_ = static_cast<int>(step.hypotheses.size());
    for (Live& live : live_) {
      live.forced = length_ < std::ssize(constraints_.prefix) ? std::vector{constraints_.prefix[length_]}
                                                              : live.progress.next_words(constraints_);
      if (options_.block_ngram_repeat > 0)
        live.repeating = repeating_words(words_of(live), options_.block_ngram_repeat);
      step.add(live.last == kNoIndex
                   ? Continuation{sentence}
                   : Continuation{sentence, live.parent_row, trail_[live.last].word, trail_[live.last].labels},
               choices_for(live), live.forced);
    }
  }

  // Keeps the best extensions, and sets aside those that end.
  void advance(const TopKWords& choices) {
    ++length_;
    const std::vector<Candidate> candidates =
        options_.samples() ? sampled_extensions(choices) : best_extensions(choices);
    for (const Candidate& candidate : candidates) {
      if (candidate.word == kEos) finish(candidate, choices);
    }
    std::vector<Live> next;
    for (const Candidate& candidate : candidates) {
      if (candidate.word == kEos) continue;
      const bool behind = std::ssize(finished_) == wanted_ && candidate.rank <= finished_.back().score;
      if (behind && (!options_.scores_can_rise() || next.empty())) break;
      next.push_back(successor(candidate, choices));
    }
    live_ = std::move(next);
  }

  [[nodiscard]] std::vector<Hypothesis> take_results() {
    finished_.resize(std::min<std::size_t>(finished_.size(), options_.results()));
    for (Hypothesis& one : finished_) one.score = options_.normalises() ? one.score : one.log_prob;
    return std::move(finished_);
  }

 private:
  // Hypotheses share their beginnings, so each is a chain of links back to the start.
  struct Link {
    int previous;
    WordId word;
    int met_term;  // The word completes this term, unless it is kNoIndex.
    std::vector<float> attention;
    std::vector<WordId> labels;  // All the extensions of a hypothesis share the labels of their step.
  };

  struct Live {
    int last = kNoIndex;  // The last word is an index into the trail.
    double log_prob = 0;
    int parent_row = kNoIndex;
    int unknowns = 0;
    std::vector<float> coverage;
    bool has_text = false;
    int sample = 0;
    TermProgress progress;
    bool must_finish_term = false;  // A term that the model would not have begun is never broken off.

    // These hold for the step that is under way.
    std::vector<WordId> forced;
    std::vector<WordId> repeating;
    double coverage_penalty = 0;
    WordId likeliest = kEos;
  };

  [[nodiscard]] std::vector<WordId> words_of(const Live& live) const {
    std::vector<WordId> words;
    for (int link = live.last; link != kNoIndex; link = trail_[link].previous) words.push_back(trail_[link].word);
    std::ranges::reverse(words);
    return words;
  }

  [[nodiscard]] int choices_for(const Live& live) const {
    return options_.choices() + static_cast<int>(live.repeating.size()) +
           (live.progress.has_just_met() ? kChoicesAfterTerm : 0);
  }

  [[nodiscard]] double rank_of(double log_prob, int length, const Live& live) const {
    return (options_.length_norm > 0 ? log_prob / std::pow((5.0 + length) / 6, options_.length_norm) : log_prob) +
           live.coverage_penalty;
  }

  // Ending now costs one nat for each token that the translation lacks. That ranks as a bounded reward for each token
  // would (Huang et al., 2017), but scores still only fall, and it serves samples too.
  [[nodiscard]] double shortfall() const {
    return std::max(0.0, options_.length_ratio * source_length_ - (length_ - 1));
  }

  [[nodiscard]] std::span<const float> attention_of(int i, const TopKWords& choices) const {
    return std::span(choices.attention).subspan((first_row_ + i) * choices.attention_per_row, source_length_);
  }

  [[nodiscard]] bool is_blank(WordId word) const { return std::ranges::count(options_.blank_words, word) > 0; }

  [[nodiscard]] bool allows(const Live& live, WordId word) const {
    if (word == kEos)
      return live.has_text && length_ > options_.min_sent_length && live.progress.met_tokens == term_tokens_;
    if (length_ == max_length_ && !live.has_text && is_blank(word)) return false;
    if (word == kUnknown && options_.max_num_unks >= 0 && live.unknowns >= options_.max_num_unks) return false;
    return word != kPad && word != kBos;
  }

  // These rules give way where they would leave a hypothesis no word.
  [[nodiscard]] bool discourages(const Live& live, WordId word) const {
    return std::ranges::count(live.repeating, word) > 0 || std::ranges::count(constraints_.reserved, word) > 0 ||
           (live.progress.has_just_met() && constraints_.has_role(word, TokenRole::continues_word));
  }

  [[nodiscard]] bool is_in_prefix() const { return length_ <= std::ssize(constraints_.prefix); }

  // The prefix meets no term, since an <unk> in each may stand for different words.
  [[nodiscard]] TermProgress progress_after(const Live& live, WordId word) const {
    return is_in_prefix() ? live.progress : live.progress.after(word, constraints_);
  }

  // A hypothesis that would end without its terms could only pad its sentence, so it must take them now.
  [[nodiscard]] bool takes_only_forced(const Live& live) const {
    return !live.forced.empty() && (is_in_prefix() || live.must_finish_term || live.likeliest == kEos);
  }

  // Adds the extension if it leaves room for the terms that are missing.
  void offer(int i, ScoredWord next, std::vector<Candidate>& candidates) const {
    const Live& live = live_[i];
    const bool ends = next.word == kEos;
    const int bank = ends || term_tokens_ == 0 ? term_tokens_ : progress_after(live, next.word).tokens();
    if (!ends && length_ + term_tokens_ - bank > max_length_) return;
    const double weight = ends && options_.eos_norm > 0 ? options_.eos_norm * source_length_ / length_ : 1;
    const double total = live.log_prob + weight * next.log_prob - (ends ? shortfall() : 0);
    candidates.push_back({rank_of(total, length_, live), total, i, next.word, bank});
  }

  void extend(int i, const TopKWords& choices, std::vector<Candidate>& candidates) {
    Live& live = live_[i];
    live.coverage_penalty = 0;
    for (std::size_t j = 0; j < live.coverage.size(); ++j) {
      live.coverage[j] += attention_of(i, choices)[j];
      live.coverage_penalty += options_.coverage_norm * std::log(std::min(live.coverage[j], 1.0F));
    }
    // The step may have more words than this row asked for, which must not make it depend on its batch.
    const std::span<const ScoredWord> row =
        choices.row(first_row_ + i).first(std::min<std::size_t>(choices.per_row, kSpecialCount + choices_for(live)));
    if (std::ranges::any_of(row, [](ScoredWord next) { return std::isnan(next.log_prob); }))
      throw Error("the model's scores are not numbers: its weights have diverged");
    live.likeliest = std::ranges::max(row, {}, &ScoredWord::log_prob).word;

    const std::size_t before = candidates.size();
    for (std::size_t k = 0; k < live.forced.size(); ++k)
      offer(i, {live.forced[k], choices.forced_log_prob(first_row_ + i, k)}, candidates);
    if (takes_only_forced(live)) return;
    for (const bool gives_way : {false, true}) {
      for (const ScoredWord next : row) {
        if (!allows(live, next.word) || std::ranges::count(live.forced, next.word) > 0) continue;
        if (gives_way || !discourages(live, next.word)) offer(i, next, candidates);
      }
      if (candidates.size() > before) return;
    }
  }

  std::vector<Candidate> best_extensions(const TopKWords& choices) {
    std::vector<Candidate> candidates;
    for (int i = 0; i < std::ssize(live_); ++i) extend(i, choices, candidates);
    if (term_tokens_ == 0) {
      keep_best(candidates, options_.beam_size);
      return candidates;
    }
    // A term that is tacked on to a finished sentence is the last resort.
    const auto is_late = [&](const Candidate& candidate) {
      const Live& parent = live_[candidate.parent];
      return parent.likeliest == kEos && !parent.forced.empty() && parent.last != kNoIndex &&
             constraints_.has_role(trail_[parent.last].word, TokenRole::ends_sentence);
    };
    if (!std::ranges::all_of(candidates, is_late)) std::erase_if(candidates, is_late);
    allocate_beam(candidates, options_.beam_size);
    return candidates;
  }

  std::vector<Candidate> sampled_extensions(const TopKWords& choices) {
    std::vector<Candidate> drawn;
    for (int i = 0; i < std::ssize(live_); ++i) {
      std::vector<Candidate> candidates;
      extend(i, choices, candidates);
      const std::uint64_t key =
          kernels::hash_counters({static_cast<std::uint64_t>(options_.seed), constraints_.sample_key,
                                  static_cast<std::uint64_t>(live_[i].sample), static_cast<std::uint64_t>(length_)});
      if (!candidates.empty()) drawn.push_back(draw_sample(std::move(candidates), options_, key));
    }
    return drawn;
  }

  Live successor(const Candidate& candidate, const TopKWords& choices) {
    const Live& parent = live_[candidate.parent];
    const std::span<const float> attention =
        options_.keeps_attention ? attention_of(candidate.parent, choices) : std::span<const float>();
    const TermProgress progress = progress_after(parent, candidate.word);
    const std::span<const WordId> labels = choices.labels_of(first_row_ + candidate.parent);
    const bool was_pushed = candidate.word != parent.likeliest;
    trail_.push_back({parent.last,
                      candidate.word,
                      progress.has_just_met() ? progress.term : kNoIndex,
                      {attention.begin(), attention.end()},
                      {labels.begin(), labels.end()}});
    return {.last = static_cast<int>(trail_.size()) - 1,
            .log_prob = candidate.log_prob,
            .parent_row = first_row_ + candidate.parent,
            .unknowns = parent.unknowns + (candidate.word == kUnknown ? 1 : 0),
            .coverage = parent.coverage,
            .has_text = parent.has_text || !is_blank(candidate.word),
            .sample = parent.sample,
            .progress = progress,
            .must_finish_term = progress.begun_tokens > 0 && (parent.must_finish_term || was_pushed)};
  }

  void finish(const Candidate& candidate, const TopKWords& choices) {
    const Live& parent = live_[candidate.parent];
    // The length counts BOS, as OpenNMT's does.
    Hypothesis hypothesis{.words = words_of(parent),
                          .score = rank_of(candidate.log_prob, length_ + 1, parent),
                          .log_prob = candidate.log_prob + shortfall(),
                          .term_starts = std::vector<int>(constraints_.terms.size()),
                          .truncated = length_ > max_length_};
    const std::span<const WordId> last_labels = choices.labels_of(first_row_ + candidate.parent);
    hypothesis.labels.assign(last_labels.begin(), last_labels.end());
    for (int link = parent.last, end = length_ - 1; link != kNoIndex; link = trail_[link].previous, --end) {
      if (const int term = trail_[link].met_term; term != kNoIndex)
        hypothesis.term_starts[term] = end - static_cast<int>(constraints_.terms[term].size());
      hypothesis.labels.insert(hypothesis.labels.begin(), trail_[link].labels.begin(), trail_[link].labels.end());
      if (options_.keeps_attention) hypothesis.attention.push_back(trail_[link].attention);
    }
    std::ranges::reverse(hypothesis.attention);
    const auto place = std::ranges::upper_bound(finished_, hypothesis.score, std::greater{}, &Hypothesis::score);
    finished_.insert(place, std::move(hypothesis));
    if (std::ssize(finished_) > wanted_) finished_.pop_back();
  }

  const SearchOptions& options_;
  const Constraints& constraints_;
  int source_length_;
  int term_tokens_;
  int max_length_;
  int wanted_;      // The search goes on until this many finished hypotheses rank above all that go on.
  int length_ = 0;  // Every candidate has this length.
  int first_row_ = 0;
  std::vector<Link> trail_;
  std::vector<Live> live_;
  std::vector<Hypothesis> finished_;
};

}  // namespace

RowSize largest_row(const SearchOptions& options, std::span<const Constraints> constraints) {
  RowSize size{options.choices()};
  int longest = std::max(options.max_sent_length, options.min_sent_length);
  for (const Constraints& one : constraints) {
    longest = std::max(longest, length_limit(options, 1, one));
    if (!one.terms.empty()) size.choices = options.choices() + kChoicesAfterTerm;
    if (!one.terms.empty() || !one.prefix.empty()) size.forced = kMaxTerms;
  }
  if (options.block_ngram_repeat > 0) size.choices += longest;
  return size;
}

std::vector<std::vector<Hypothesis>> beam_search(const std::vector<int>& source_lengths, const SearchOptions& options,
                                                 const NextWords& next_words, std::span<const Constraints> constraints,
                                                 profiler::Profiler* profiler) {
  const Constraints none;
  std::vector<Beam> beams;
  for (std::size_t i = 0; i < source_lengths.size(); ++i)
    beams.emplace_back(options, source_lengths[i], constraints.empty() ? none : constraints[i]);
  while (true) {
    SearchStep step;
    for (int sentence = 0; sentence < std::ssize(beams); ++sentence) beams[sentence].request(sentence, step);
    if (step.hypotheses.empty()) break;
    const TopKWords choices = next_words(step);
    const profiler::Scope scope(profiler, "search");
    for (Beam& beam : beams) beam.advance(choices);
  }
  std::vector<std::vector<Hypothesis>> results;
  for (Beam& beam : beams) results.push_back(beam.take_results());
  return results;
}

}  // namespace nmt
