#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/translate/translator_options.h"

namespace nmt {

// The settings of the search that training has chosen on the validation set. Each has the meaning of its flag.
struct TunedSearch {
  int beam_size = SearchOptions().beam_size;
  double length_ratio = 0;
  int block_ngram_repeat = 0;
  int mbr = 0;

  // Gives a call the settings that its own flags leave open.
  void apply_to(CallOptions& options) const;

  [[nodiscard]] nlohmann::json to_json() const;
  // Returns the settings as a command line would give them.
  [[nodiscard]] std::string flags() const;
};

// The key is the target language, which is empty for a model of one.
using TunedSearches = std::map<std::string, TunedSearch>;

[[nodiscard]] TunedSearches read_tuned_searches(const Checkpoint& checkpoint);

}  // namespace nmt
