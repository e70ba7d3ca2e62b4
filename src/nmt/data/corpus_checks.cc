#include "nmt/data/corpus_checks.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

constexpr std::int64_t kEnoughToTell = 20;

std::uint64_t hash_of_pair(std::string_view source, std::string_view target) {
  return XXH3_64bits_withSeed(target.data(), target.size(), XXH3_64bits(source.data(), source.size()));
}

void count_trigrams(std::string_view text, std::span<float> counts, float weight = 1) {
  constexpr std::size_t kTrigram = 3;
  for (std::size_t i = 0; i + kTrigram <= text.size(); ++i)
    counts[XXH3_64bits(&text[i], kTrigram) % counts.size()] += weight;
}

double correlation(std::span<const float> first, std::span<const float> second) {
  const auto covariance = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) - std::accumulate(a.begin(), a.end(), 0.0) *
                                                                        std::accumulate(b.begin(), b.end(), 0.0) /
                                                                        static_cast<double>(a.size());
  };
  return covariance(first, second) / std::sqrt(covariance(first, first) * covariance(second, second));
}

}  // namespace

void CorpusChecks::Part::add(std::string_view source, std::string_view target, std::int64_t line) {
  constexpr std::int64_t kSampledPairs = 2000;
  drift.add(source.size(), target.size(), line);
  if (source.empty() || target.empty()) return;
  if (source == target) ++copies;
  if (source.find_first_of("<>[_") == 0) ++tagged;
  if (++pairs > kSampledPairs) return;
  count_trigrams(source, trigrams[0]);
  count_trigrams(target, trigrams[1]);
}

// With tags, one model may be meant to translate in both directions.
bool CorpusChecks::Part::is_reverse_of(const Part& other) const {
  constexpr double kClearlyCloser = 0.2;
  const auto is_crossed = [&](int side) {
    return correlation(trigrams.at(side), other.trigrams.at(1 - side)) >
           correlation(trigrams.at(side), other.trigrams.at(side)) + kClearlyCloser;
  };
  return pairs >= kEnoughToTell && 2 * tagged < pairs && is_crossed(0) && is_crossed(1);
}

double CorpusChecks::Part::likeness(const Part& other) const {
  return correlation(trigrams[0], other.trigrams[0]) + correlation(trigrams[1], other.trigrams[1]);
}

void CorpusChecks::Part::report(Log& log) const {
  if (pairs >= kEnoughToTell && 10 * copies > 9 * pairs) {
    log.warning("{}: the two sides are copies in {} of {} pairs. Is one file named twice?", name, with_commas(copies),
                with_commas(pairs));
  } else if (const std::optional<LengthDrift::Shift> shift = drift.shift()) {
    log.warning(
        "{}: the sides drift apart near line {}. From there, a source seems to belong to the target {} {} {}. "
        "Look for a line that was lost, split or joined",
        name, shift->line, std::abs(shift->offset), std::abs(shift->offset) == 1 ? "line" : "lines",
        shift->offset > 0 ? "below" : "above");
  } else if (const std::optional<std::int64_t> line = drift.unrelated_from()) {
    log.warning(
        "{}: from about line {}, the two sides' lengths do not agree, so their lines seem not to belong together", name,
        *line);
  }
}

std::vector<CorpusChecks::Part> CorpusChecks::parts_of(const CorpusFiles& files) {
  std::vector<Part> parts;
  const std::vector<Languages> languages = files.languages();
  for (const std::string& path : files.parts()) {
    const bool has_twin = parts.size() < files.target.size();
    parts.push_back(
        {.name = has_twin ? path + " and " + files.target[parts.size()] : path, .languages = languages[parts.size()]});
  }
  return parts;
}

CorpusChecks::CorpusChecks(PairReader& train, PairReader& valid)
    : train_(parts_of(train.files())), valid_(parts_of(valid.files())) {
  if (!valid_.empty()) valid_name_ = valid.files().name();
  valid.for_each(
      [&](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        valid_.at(valid.part()).add(trimmed(source), trimmed(target), valid.line_in_file());
        if (!trimmed(source).empty()) ++validation_pairs_[hash_of_pair(trimmed(source), trimmed(target))].count;
      },
      /*will_read_again=*/true);
  train.watch_next_pass([this, &train](std::string_view source, std::string_view target, std::int64_t /*line*/) {
    train_.at(train.part()).add(trimmed(source), trimmed(target), train.line_in_file());
    const auto found = validation_pairs_.find(hash_of_pair(trimmed(source), trimmed(target)));
    if (found != validation_pairs_.end()) found->second.is_trained_on = true;
  });
}

void CorpusChecks::report(Log& log) const {
  const Part& largest = *std::ranges::max_element(train_, {}, &Part::pairs);
  for (const std::vector<Part>* parts : {&train_, &valid_}) {
    for (const Part& part : *parts) {
      part.report(log);
      if (part.languages == largest.languages && part.is_reverse_of(largest))
        log.warning("{}: the sides seem swapped, since their languages are those of {} in reverse", part.name,
                    largest.name);
    }
  }
  for (const Part& part : valid_) report_wrong_languages(part, log);
  report_overlap(log);
}

// Validation files take the languages of the training files in order, and may have been named in another.
void CorpusChecks::report_wrong_languages(const Part& valid, Log& log) const {
  constexpr double kClearlyCloser = 0.15;
  const auto fit = [&](const Part& part) {
    return valid.likeness(part) + (part.languages == valid.languages ? kClearlyCloser : 0);
  };
  const Part& closest = *std::ranges::max_element(train_, {}, fit);
  const bool has_own = std::ranges::count(train_, valid.languages, &Part::languages) > 0;
  if (valid.pairs < kEnoughToTell || !has_own || closest.languages == valid.languages) return;
  log.warning("{} count as {} to {}, but look like {} to {}. Name the validation files in the order of training",
              valid.name, valid.languages.source, valid.languages.target, closest.languages.source,
              closest.languages.target);
}

// A vocabulary has its most frequent tokens first, so Zipf's law gives the trigrams of the text that it was made from.
void CorpusChecks::compare_with_model(const Vocabularies& vocabularies, const std::string& name, Log& log) const {
  constexpr float kRankOffset = 10;
  Part model;
  for (const int side : {0, 1}) {
    const std::vector<std::string>& tokens = vocabularies.words(side).words();
    const bool has_pieces = vocabularies.segmenter(side).subwords.has_value();
    for (WordId id = kSpecialCount; id < std::ssize(tokens); ++id) {
      const std::string& token = tokens[id];
      const std::string text = !has_pieces                     ? ' ' + token + ' '
                               : token.starts_with(kSpaceMark) ? ' ' + token.substr(kSpaceMark.size())
                                                               : token;
      count_trigrams(text, model.trigrams.at(side), 1 / (kRankOffset + static_cast<float>(id)));
    }
  }
  const Part& largest = *std::ranges::max_element(train_, {}, &Part::pairs);
  if (largest.is_reverse_of(model))
    log.warning("{}: the sides seem swapped, since their languages are those of {} in reverse", largest.name, name);
}

// Short sentences recur in any large corpus, so a few are no mistake.
void CorpusChecks::report_overlap(Log& log) const {
  constexpr int kHarmlessPercent = 5;
  std::int64_t all = 0;
  std::int64_t seen = 0;
  for (const auto& [hash, pair] : validation_pairs_) {
    all += pair.count;
    if (pair.is_trained_on) seen += pair.count;
  }
  if (seen == 0) return;
  const std::string text = fmt::format("{}: {} of the {} validation pairs are in the training set too", valid_name_,
                                       with_commas(seen), with_commas(all));
  if (100 * seen <= kHarmlessPercent * all) return log.info("{}", text);
  log.warning("{}. Their scores reward memorising. Name other pairs, or none, so that a preset holds some out", text);
}

}  // namespace nmt
