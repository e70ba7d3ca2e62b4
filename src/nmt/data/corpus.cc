#include "nmt/data/corpus.h"

#include <xxhash.h>

#include <algorithm>

#include "nmt/errors.h"

namespace nmt {
namespace {

struct PairCounts {
  std::int64_t kept = 0;
  std::int64_t empty = 0;
  std::int64_t too_long = 0;
};

void report(const CorpusFiles& files, const CorpusOptions& options, const PairCounts& counts, Log& log) {
  const std::int64_t dropped = counts.empty + counts.too_long;
  std::string text = fmt::format("{}: read {}, kept {} pairs", files.name(), with_commas(counts.kept + dropped),
                                 with_commas(counts.kept));
  if (dropped > 0) {
    text += fmt::format(" ({} with an empty side, {} too long for -src_seq_length {} or -tgt_seq_length {})",
                        with_commas(counts.empty), with_commas(counts.too_long), options.source.seq_length,
                        options.target.seq_length);
  }
  if (counts.kept == 0) throw Error("{}. No pair is left to use", text);
  if (dropped * 20 > counts.kept + dropped) {
    log.warning("{}. More than 5% were dropped", text);
  } else {
    log.info("{}", text);
  }
}

// Replaces a vocabulary of every word by the one that the options ask for, and renumbers the text.
void prune(Vocabulary& vocabulary, std::vector<WordId>& text, const SideOptions& options) {
  std::vector<std::int64_t> counts(vocabulary.size());
  for (const WordId word : text) ++counts[word];
  Vocabulary kept =
      vocabulary.pruned(counts, options.min_frequency > 0 ? 0 : options.vocab_size, options.min_frequency);

  if (kept.size() > kMaxVocabulary) {
    throw Error("a vocabulary of {} words is past the limit of {}. Lower -src_vocab_size or -tgt_vocab_size",
                with_commas(kept.size()), with_commas(kMaxVocabulary));
  }
  std::vector<WordId> new_ids;
  for (const std::string& word : vocabulary.words()) new_ids.push_back(kept.id(word));
  for (WordId& word : text) word = new_ids[word];
  vocabulary = std::move(kept);
}

// A line's tokens. Words need no copy.
class Tokens {
 public:
  explicit Tokens(const Segmenter& segmenter) : segmenter_(segmenter) {}

  Words of(Words words) {
    if (!segmenter_.subwords) return words;
    pieces_ = segmenter_.split(words);
    views_.assign(pieces_.begin(), pieces_.end());
    return views_;
  }

 private:
  const Segmenter& segmenter_;
  std::vector<std::string> pieces_;
  std::vector<std::string_view> views_;
};

template <typename T>
XXH64_hash_t hash_after(XXH64_hash_t before, const std::vector<T>& values) {
  return XXH3_64bits_withSeed(values.data(), values.size() * sizeof(T), before);
}

}  // namespace

Corpus Corpus::read(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                    Log& log) {
  const auto append = [](Side& side, Words tokens, Vocabulary& vocabulary, bool grows) {
    for (const std::string_view token : tokens)
      side.words.push_back(grows ? vocabulary.add(token) : vocabulary.id(token));
    side.ends.push_back(std::ssize(side.words));
  };
  Tokens source_tokens(vocabularies.source_segmenter);
  Tokens target_tokens(vocabularies.target_segmenter);
  Corpus corpus;
  PairCounts counts;
  pairs.for_each([&](Words source_words, Words target_words, std::int64_t line) {
    const Words source = source_tokens.of(source_words);
    const Words target = target_tokens.of(target_words);
    if (source.empty() || target.empty()) {
      ++counts.empty;
    } else if (std::ssize(source) > options.source.seq_length || std::ssize(target) > options.target.seq_length) {
      ++counts.too_long;
    } else {
      ++counts.kept;
      append(corpus.source_, source, vocabularies.source, how.makes_source_vocabulary);
      append(corpus.target_, target, vocabularies.target, how.makes_target_vocabulary);
      corpus.lines_.push_back(line);
      if (how.keeps_references) corpus.references_.push_back(join_words(target_words));
    }
  });
  report(pairs.files(), options, counts, log);
  if (how.makes_source_vocabulary) prune(vocabularies.source, corpus.source_.words, options.source);
  if (how.makes_target_vocabulary) prune(vocabularies.target, corpus.target_.words, options.target);
  for (const auto& [name, words] : {std::pair("source", &corpus.source_.words), {"target", &corpus.target_.words}}) {
    const auto unknown = std::ranges::count(*words, kUnknown);
    if (unknown * 4 <= std::ssize(*words)) continue;
    log.warning("{}: {}% of the {} tokens are not in the vocabulary", pairs.files().name(),
                100 * unknown / std::ssize(*words), name);
  }
  return corpus;
}

Batch Corpus::batch(std::span<const int> pairs) const {
  Batch batch;
  for (const int pair : pairs) batch.push_back((*this)[pair]);
  return batch;
}

std::string Corpus::fingerprint() const {
  XXH64_hash_t hash = hash_after(0, lines_);
  for (const Side* side : {&source_, &target_}) hash = hash_after(hash_after(hash, side->words), side->ends);
  return fmt::format("{:016x}", hash);
}

}  // namespace nmt
