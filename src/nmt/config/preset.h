#pragma once

#include <string>
#include <vector>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"
#include "nmt/data/corpus_size.h"

namespace nmt {

struct PresetCorpus : CorpusSize {
  bool has_validation_set = false;
};

// Sets the options that -preset decides for a corpus of this size, unless they were given. Each choice follows those
// that were given, so the whole stays valid. `table` is bound to `options`. Returns the lines for the log.
[[nodiscard]] std::vector<std::string> apply_preset(const PresetCorpus& corpus, const TrainOptions& options,
                                                    OptionTable& table);
// Does the same for -preset finetune, whose model and text come from a checkpoint.
[[nodiscard]] std::vector<std::string> apply_finetuning_preset(const PresetCorpus& corpus, const Checkpoint& start,
                                                               const TrainOptions& options, OptionTable& table);

}  // namespace nmt
