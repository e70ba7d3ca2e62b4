#pragma once

#include <string>
#include <vector>

#include "nmt/evaluation/evaluation.h"
#include "nmt/translate/translator_options.h"

namespace nmt {

// The flags of nmt-evaluate, which Python takes too.
struct EvaluationOptions {
  Texts references;
  Texts systems;
  std::string source;
  Texts models;
  std::string target_language;
  BleuTokenizer bleu_tokenize = BleuTokenizer::automatic;
  std::optional<bool> word_list;
  std::string train_target;
  std::string html;
  int threads = 0;
};

void declare(OptionTable& table, EvaluationOptions& options);

// Reads the files and translates with any model, evaluates, and writes any page. `given` holds the texts that a caller
// has in memory, which come before those of the files.
[[nodiscard]] Evaluation run_evaluation(const EvaluationOptions& options, const OptionTable& table, TestSet given,
                                        Log& log);

}  // namespace nmt
