#pragma once

#include <optional>
#include <vector>

#include "nmt/config/option_resolution.h"
#include "nmt/data/corpus.h"

namespace nmt {

// A run's pairs as they are written, before any seed has had a say in them.
struct EncodedCorpus {
  Vocabularies vocabularies;  // These have the marks and the tags that training will use.
  Corpus train;
  std::optional<Corpus> valid;
  std::optional<Corpus> synthetic;  // See add_synthetic_pairs.
  // Each has an entry for every file of its corpus.
  std::vector<Languages> train_languages;
  std::vector<Languages> valid_languages;
  std::vector<Languages> synthetic_languages;

  [[nodiscard]] bool is_multilingual() const { return distinct_pairs(train_languages).size() > 1; }
};

// From text, it makes the vocabularies and subword models as the options say, unless a checkpoint gives them.
[[nodiscard]] EncodedCorpus read_corpus(const TrainingJob& job, Log& log);

// Pairs the monolingual text with its back-translations, which must exist. A line that validation has is left out.
void add_synthetic_pairs(const TrainOptions& options, const CorpusFiles& files, EncodedCorpus& corpus, Log& log);

}  // namespace nmt
