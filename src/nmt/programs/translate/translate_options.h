#pragma once

#include <cstdint>
#include <string>

#include "nmt/profile/recorder.h"
#include "nmt/translate/metrics.h"
#include "nmt/translate/model_loading.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

class OptionTable;

enum class LineFormat : std::uint8_t { text, jsonl };

// The flags of nmt-translate, besides those of the device and the log.
struct TranslateOptions : TranslationOptions {
  std::vector<std::string> models;
  std::string source = "-";
  std::vector<std::string> targets;
  std::string output = "-";
  LineFormat input_format = LineFormat::text;
  LineFormat output_format = LineFormat::text;
  bool output_attention = false;
  std::string save_attention;
  std::string phrase_table;
  bool lexical_constraints = false;
  std::string target_subdict;
  bool time = false;
  std::string target_prefix;
  std::string save_metrics;
  bool log_sentences = true;
  bool split_sentences = false;
  std::string source_language;
  bool protect = false;
  std::vector<std::string> protect_patterns;
  std::string glossary_file;
  BleuTokenizer bleu_tokenize = BleuTokenizer::mteval_13a;
  int sort_window = 20;  // The window counts batches.
  ProfilerOptions profiler;

  [[nodiscard]] const std::string& terms_file() const { return lexical_constraints ? phrase_table : glossary_file; }
  [[nodiscard]] bool writes_scores() const { return output_format == LineFormat::jsonl || !save_attention.empty(); }
};

void declare(OptionTable& table, TranslateOptions& options);

// Sets the options that others imply. Throws if a required one is missing or two contradict each other. The table gets
// any warnings.
void resolve_options(TranslateOptions& options, OptionTable& table);
// Throws if an option was given that these models cannot serve.
void check_model_options(const ModelFiles& files, const OptionTable& table);

}  // namespace nmt
