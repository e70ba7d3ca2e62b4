#include "nmt/data/subword_setup.h"

#include <future>

#include "kernels/random.h"
#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/text/placeholders.h"
#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"

namespace nmt {
namespace {

struct Sample {
  std::vector<std::string> source;
  std::vector<std::string> target;
};

// Reservoir sampling makes every pair as likely to end up in the sample.
Sample sample_pairs(PairReader& pairs, std::size_t size, std::uint64_t seed, TextRules rules) {
  Sample sample;
  std::uint64_t seen = 0;
  pairs.for_each(
      [&](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        if (is_blank(source) || is_blank(target)) return;
        ++seen;
        const std::size_t place = seen <= size ? seen - 1 : kernels::hash_counters({seed, seen}) % seen;
        if (place >= size) return;
        sample.source.resize(std::max(sample.source.size(), place + 1));
        sample.target.resize(sample.source.size());
        sample.source[place] = text_to_learn(source, rules);
        sample.target[place] = text_to_learn(target, rules);
      },
      /*will_read_again=*/true);
  if (seen == 0) throw Error("{}: no pair has text on both sides", pairs.files().name());
  return sample;
}

}  // namespace

std::string text_to_learn(std::string_view sentence, TextRules rules) {
  if (rules < TextRules::v3) return normalise(sentence, rules);
  std::string text = bare_words(sentence, count_features(sentence) > 0, rules);
  for (std::optional<Placeholder> one = find_placeholder(text); one; one = find_placeholder(text, one->end))
    text.replace(one->begin, one->end - one->begin, one->end - one->begin, ' ');
  return normalise(text, rules);
}

void set_up_subwords(const SubwordOptions& options, const CorpusOptions& sides, std::uint64_t seed, int threads,
                     PairReader& pairs, Vocabularies& vocabularies, Log& log) {
  std::optional<Subwords>& source = vocabularies.source_segmenter.subwords;
  std::optional<Subwords>& target = vocabularies.target_segmenter.subwords;
  if (!sides.source.subword_model.empty()) source = Subwords::load(sides.source.subword_model);
  if (!sides.target.subword_model.empty()) target = Subwords::load(sides.target.subword_model);
  if (options.training.vocab_size == 0) return;

  Sample sample = sample_pairs(pairs, options.sample, seed, vocabularies.rules);
  log.info("Training subwords on {} pairs", with_commas(std::ssize(sample.source)));
  if (options.joint && !source && !target) {
    sample.source.insert(sample.source.end(), std::move_iterator(sample.target.begin()),
                         std::move_iterator(sample.target.end()));
    source = target = train_subwords(sample.source, options.training);
  }
  // The trainer has one thread. Two at once take twice the memory, which only a small sample can surely spare.
  constexpr std::size_t kMostPairsAtOnce = 100'000;
  if (threads > 1 && !source && !target && sample.source.size() <= kMostPairsAtOnce) {
    auto other = std::async(std::launch::async, [&] { return train_subwords(sample.target, options.training); });
    source = train_subwords(sample.source, options.training);
    target = other.get();
  }
  if (!source) source = train_subwords(sample.source, options.training);
  if (!target) target = train_subwords(sample.target, options.training);
}

}  // namespace nmt
