#pragma once

#include <functional>
#include <vector>

#include "nmt/model/decoder.h"
#include "nmt/model/generator.h"

namespace nmt {

struct SearchOptions {
  int beam_size = 5;
  int max_sent_length = 250;
};

struct Hypothesis {
  std::vector<WordId> words;  // without the end of sentence
  double score = 0;           // the log-probability, with it
};

using NextWords = std::function<WordChoices(const std::vector<Continuation>&)>;

// The best hypothesis for each of a batch's sentences, which leave the batch as they finish. It never holds <blank>
// or <s>, and is never empty. At the length cap a hypothesis must end, and is scored so.
[[nodiscard]] std::vector<Hypothesis> beam_search(int sentences, const SearchOptions& options,
                                                  const NextWords& next_words, profiler::Profiler* profiler = nullptr);

}  // namespace nmt
