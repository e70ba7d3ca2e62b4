#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/log.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

struct SideOptions {
  int vocab_size = 50000;
  int min_frequency = 0;
  int seq_length = 50;
};

struct CorpusOptions {
  SideOptions source;
  SideOptions target;
};

struct CorpusFiles {
  std::string source;
  std::string target;
};

// Sentence pairs as word ids. Pairs with an empty or an overlong side are left out.
class Corpus {
 public:
  // Makes the vocabularies from the pairs that are kept. Both readers go through each file once, so pipes work.
  static Corpus read_with_new_vocabularies(const CorpusFiles& files, const CorpusOptions& options,
                                           Vocabularies& vocabularies, Log& log);
  static Corpus read(const CorpusFiles& files, const CorpusOptions& options, const Vocabularies& vocabularies,
                     Log& log);

  [[nodiscard]] int size() const { return static_cast<int>(lines_.size()); }
  [[nodiscard]] Example operator[](int pair) const { return {source_[pair], target_[pair], lines_[pair]}; }
  [[nodiscard]] TokenCounts tokens() const { return {std::ssize(source_.words), std::ssize(target_.words) + size()}; }
  [[nodiscard]] Batch batch(std::span<const int> pairs) const;

  // Changes with any id, length or line number.
  [[nodiscard]] std::string fingerprint() const;

 private:
  struct Side {
    std::vector<WordId> words;
    std::vector<std::int64_t> ends;

    [[nodiscard]] std::span<const WordId> operator[](int sentence) const {
      return {words.begin() + (sentence == 0 ? 0 : ends[sentence - 1]), words.begin() + ends[sentence]};
    }
  };

  template <class SourceId, class TargetId>
  static Corpus read_ids(const CorpusFiles& files, const CorpusOptions& options, const SourceId& source_id,
                         const TargetId& target_id, Log& log);

  Side source_;
  Side target_;
  std::vector<std::int64_t> lines_;
};

}  // namespace nmt
