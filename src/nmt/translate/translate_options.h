#pragma once

#include <cstdint>
#include <string>

#include "nmt/profile/recorder.h"
#include "nmt/translate/beam_search.h"

namespace nmt {

class OptionTable;

enum class OutputFormat : std::uint8_t { text, jsonl };

struct TranslateOptions {
  std::string model;
  std::string source = "-";
  std::string target;
  std::string output = "-";
  OutputFormat output_format = OutputFormat::text;
  int batch_size = 30;
  SearchOptions search;
  ProfilerOptions profiler;
};

void declare(OptionTable& table, TranslateOptions& options);

// Throws if a required option is missing or two contradict each other.
void check_options(const TranslateOptions& options);

}  // namespace nmt
