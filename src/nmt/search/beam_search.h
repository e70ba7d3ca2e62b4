#pragma once

#include <functional>
#include <span>
#include <vector>

#include "nmt/search/constraints.h"
#include "nmt/search/search_options.h"
#include "nmt/search/top_k_head.h"

namespace nmt {

struct Hypothesis {
  std::vector<WordId> words;  // EOS is left out.
  double score = 0;           // The score is the log-probability with EOS, after any of OpenNMT's normalisations.
  double log_prob = 0;
  std::vector<std::vector<float>> attention;  // [words][source tokens]
  std::vector<int> term_starts;               // Each term of the constraints begins at this word.
  bool truncated = false;                     // The hypothesis reached the length limit, and had to end.
  // The search gives each step's labels, with those of the step that ends. Ensemble leaves each word's.
  std::vector<WordId> labels;  // [steps][features]
};

// Returns the most that any step of such a search asks for.
[[nodiscard]] RowSize largest_row(const SearchOptions& options, std::span<const Constraints> constraints);

using NextWords = std::function<TopKWords(const SearchStep&)>;

// Returns up to `results()` hypotheses, best first, for each of a batch's sentences, which leave the batch as they
// finish. None holds padding or BOS, or is empty. At the length limit a hypothesis must end, and is scored so.
//
// `constraints` is empty, or has an entry for each sentence. Every hypothesis then has its prefix and all its terms,
// even if they alone pass the length limit.
[[nodiscard]] std::vector<std::vector<Hypothesis>> beam_search(const std::vector<int>& source_lengths,
                                                               const SearchOptions& options,
                                                               const NextWords& next_words,
                                                               std::span<const Constraints> constraints = {},
                                                               profiler::Profiler* profiler = nullptr);

}  // namespace nmt
