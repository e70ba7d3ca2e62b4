#pragma once

#include <string>

#include "nmt/train/encoded_corpus.h"
#include "nmt/train/stop_token.h"

namespace nmt {

// Translates the validation set with the model in a file as a user would, under several settings of the search, and
// stores the best there for each target language. A request to stop leaves the file as it was.
void tune_search(const std::string& path, const TrainOptions& options, const EncodedCorpus& corpus, StopToken& stop,
                 Log& log);

}  // namespace nmt
