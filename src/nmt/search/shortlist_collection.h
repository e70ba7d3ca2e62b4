#pragma once

#include <string>

#include "nmt/base/log.h"
#include "nmt/model/model.h"

namespace nmt {

struct ShortlistOptions {
  std::string source;
  std::string target;
  int frequent = 500;     // Every sentence gets this many of the most frequent target words.
  int translations = 50;  // Each source word adds at most this many others.
};

// Reads a parallel corpus with the model, and lists for each source word the target words that attended to it most.
[[nodiscard]] Shortlist collect_shortlist(Model& model, const ShortlistOptions& options, Log& log);

}  // namespace nmt
