#pragma once

#include <cstdint>
#include <string>

#include "nmt/profile/recorder.h"
#include "nmt/translate/metrics.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

class OptionTable;

enum class OutputFormat : std::uint8_t { text, jsonl };

// The flags of nmt-translate, besides those of the device and the log.
struct TranslateOptions : TranslationOptions {
  std::vector<std::string> models;
  std::string source = "-";
  std::vector<std::string> targets;
  std::string output = "-";
  OutputFormat output_format = OutputFormat::text;
  bool output_attention = false;
  std::string save_attention;
  std::string phrase_table;
  BleuTokenizer bleu_tokenize = BleuTokenizer::mteval_13a;
  int sort_window = 20;  // The window counts batches.
  ProfilerOptions profiler;

  [[nodiscard]] bool writes_scores() const { return output_format == OutputFormat::jsonl || !save_attention.empty(); }
};

void declare(OptionTable& table, TranslateOptions& options);

// Throws if a required option is missing or two contradict each other. The table gets any warnings.
void check_options(const TranslateOptions& options, OptionTable& table);

}  // namespace nmt
