#include "nmt/data/corpus.h"

#include <xxhash.h>

#include <algorithm>

#include "nmt/errors.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

struct PairCounts {
  std::int64_t kept = 0;
  std::int64_t empty = 0;
  std::int64_t too_long = 0;
};

void check_encoding(const SentenceReader& reader, Log& log) {
  if (reader.invalid_lines() * 100 > reader.line_number()) {
    throw Error("{}. Convert the file first, for example with: iconv -f latin1 -t utf8",
                reader.describe_invalid_lines());
  }
  reader.warn_of_invalid_lines(log);
}

void report(const CorpusFiles& files, const CorpusOptions& options, const PairCounts& counts, Log& log) {
  const std::int64_t dropped = counts.empty + counts.too_long;
  std::string text = fmt::format("{} and {}: read {}, kept {} pairs", files.source, files.target,
                                 with_commas(counts.kept + dropped), with_commas(counts.kept));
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

  std::vector<WordId> new_ids;
  for (const std::string& word : vocabulary.words()) new_ids.push_back(kept.id(word));
  for (WordId& word : text) word = new_ids[word];
  vocabulary = std::move(kept);
}

template <typename T>
XXH64_hash_t hash_after(XXH64_hash_t before, const std::vector<T>& values) {
  return XXH3_64bits_withSeed(values.data(), values.size() * sizeof(T), before);
}

}  // namespace

template <class SourceId, class TargetId>
Corpus Corpus::read_ids(const CorpusFiles& files, const CorpusOptions& options, const SourceId& source_id,
                        const TargetId& target_id, Log& log) {
  const auto append = [](Side& side, const SentenceReader& reader, const auto& id) {
    for (const std::string_view token : reader.tokens()) side.words.push_back(id(token));
    side.ends.push_back(std::ssize(side.words));
  };
  SentenceReader source(files.source);
  SentenceReader target(files.target);
  Corpus corpus;
  PairCounts counts;
  while (next_pair(source, target)) {
    if (source.tokens().empty() || target.tokens().empty()) {
      ++counts.empty;
    } else if (std::ssize(source.tokens()) > options.source.seq_length ||
               std::ssize(target.tokens()) > options.target.seq_length) {
      ++counts.too_long;
    } else {
      ++counts.kept;
      append(corpus.source_, source, source_id);
      append(corpus.target_, target, target_id);
      corpus.lines_.push_back(source.line_number());
    }
  }
  check_encoding(source, log);
  check_encoding(target, log);
  report(files, options, counts, log);
  return corpus;
}

Corpus Corpus::read_with_new_vocabularies(const CorpusFiles& files, const CorpusOptions& options,
                                          Vocabularies& vocabularies, Log& log) {
  vocabularies = {};
  Corpus corpus = read_ids(
      files, options, [&](std::string_view word) { return vocabularies.source.add(word); },
      [&](std::string_view word) { return vocabularies.target.add(word); }, log);
  prune(vocabularies.source, corpus.source_.words, options.source);
  prune(vocabularies.target, corpus.target_.words, options.target);
  return corpus;
}

Corpus Corpus::read(const CorpusFiles& files, const CorpusOptions& options, const Vocabularies& vocabularies,
                    Log& log) {
  return read_ids(
      files, options, [&](std::string_view word) { return vocabularies.source.id(word); },
      [&](std::string_view word) { return vocabularies.target.id(word); }, log);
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
