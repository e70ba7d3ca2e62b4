#pragma once

#include "nmt/base/option_table.h"
#include "nmt/data/subword_setup.h"

namespace nmt {

// OpenNMT's limit of 50 counts words. In pieces it would drop a third of some corpora.
constexpr int kMaxSubwordTokens = 200;

// These options turn text files into ids, for nmt-train and nmt-preprocess alike.
struct TextOptions {
  CorpusFiles train;
  CorpusFiles valid;
  PairChoice choice;
  CorpusOptions corpus;
  SubwordOptions subwords;
  bool word_list = false;
  std::string features_vocabs_prefix;
  bool time_shift_feature = true;
  int text_rules = 0;

  [[nodiscard]] TextRules rules() const {
    return text_rules == 0 ? TextRules::latest : static_cast<TextRules>(text_rules);
  }
  [[nodiscard]] std::vector<std::string> text_files() const;
  // Returns the validation files, with the languages of training wherever they have none of their own.
  [[nodiscard]] CorpusFiles valid_files() const;
};

void declare(OptionTable& table, TextOptions& options);
// Sets the defaults that differ where the text is cut into subwords. `has_subwords` says that a checkpoint brings some.
// `table` is bound to `options`.
void choose_for_subwords(const TextOptions& options, bool has_subwords, OptionTable& table);

// Throws if the files do not pair up, or the options do not say where their two sides are.
void check_corpus_files(const TextOptions& options, const OptionTable& table);
// Does that, and throws if an option was given that could have no effect. The table gets any warnings.
void check_text_options(const TextOptions& options, OptionTable& table);

// Reads the vocabularies that the options name, and sets up subwords. Returns which are left to make from the pairs.
[[nodiscard]] EncodingPlan prepare_vocabularies(const TextOptions& options, std::uint64_t seed, PairReader& pairs,
                                                Vocabularies& vocabularies, Log& log, int threads = 1);
void report_vocabularies(const Vocabularies& vocabularies, Log& log);
// Throws if the options do not suit the corpus's word features, whose number only the pairs tell.
void check_features(const TextOptions& options, const Vocabularies& vocabularies, Log& log);
// Throws if a list with an entry for a side's words, and one for each of its features, is longer than that.
void check_feature_list(std::string_view flag, const std::vector<int>& list, const Vocabularies& vocabularies,
                        int side);

// Writes PREFIX.src.dict and PREFIX.tgt.dict, with any subword models as .src.model and .tgt.model, and any features'
// labels as .source_feature_1.dict and so on. Their number is not known in advance, so they are held against the
// run's inputs only now.
void save_vocabularies(const std::string& prefix, const Vocabularies& vocabularies, const Texts& inputs);
[[nodiscard]] std::vector<Output> vocabulary_outputs();

}  // namespace nmt
