#pragma once

#include <cstdint>
#include <string>

#include "nmt/profile/recorder.h"
#include "nmt/translate/beam_search.h"
#include "nmt/translate/metrics.h"

namespace nmt {

class OptionTable;

enum class OutputFormat : std::uint8_t { text, jsonl };

struct TranslateOptions {
  std::vector<std::string> models;
  std::string source = "-";
  std::string target;
  std::string output = "-";
  OutputFormat output_format = OutputFormat::text;
  bool output_attention = false;
  bool output_alignment = false;
  std::string save_attention;
  bool replace_unk = false;
  std::string phrase_table;
  BleuTokenizer bleu_tokenize = BleuTokenizer::mteval_13a;
  int batch_size = 30;
  int sort_window = 20;  // batches
  SearchOptions search;
  ProfilerOptions profiler;

  // All that it reads or writes.
  [[nodiscard]] std::vector<std::string> files() const;
};

void declare(OptionTable& table, TranslateOptions& options);

// Throws if a required option is missing or two contradict each other.
void check_options(const TranslateOptions& options);

}  // namespace nmt
