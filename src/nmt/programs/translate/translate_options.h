#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/metrics/metrics.h"
#include "nmt/profile/recorder.h"
#include "nmt/translate/translator_options.h"

namespace nmt {

enum class LineFormat : std::uint8_t { text, jsonl, html, xliff };

// The flags of nmt-translate, besides those of the log.
struct TranslateOptions {
  LoadOptions load;
  CallOptions call;
  std::string source = "-";
  std::vector<std::string> targets;
  std::string output = "-";
  LineFormat input_format = LineFormat::text;
  LineFormat output_format = LineFormat::text;
  std::string save_attention;
  std::string review;
  double review_share = 0.1;
  bool time = false;
  std::string target_prefix;
  std::string save_metrics;
  bool log_sentences = false;
  BleuTokenizer bleu_tokenize = BleuTokenizer::automatic;
  int sort_window = 20;  // The window counts batches.
  ProfilerOptions profiler;

  [[nodiscard]] bool writes_scores() const {
    return output_format == LineFormat::jsonl || !save_attention.empty() || !review.empty();
  }
};

void declare(OptionTable& table, TranslateOptions& options);

// Sets the options that others imply. Throws if a required one is missing or two contradict each other. The table gets
// any warnings.
void resolve_options(TranslateOptions& options, OptionTable& table);

}  // namespace nmt
