#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "nmt/base/system.h"
#include "nmt/programs/program_log.h"
#include "nmt/programs/translate/translate_options.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

// Keeps a status line on a terminal, and logs the speed at the end.
class TranslationProgress {
 public:
  TranslationProgress(const TranslateOptions& options, ProgramLog& log);

  void begin_window() { at_window_start_ = cpu_time(); }
  // `seconds` leaves out any wait for the input.
  void add(const std::vector<TextTranslation>& translations, double seconds);
  void finish();

 private:
  const TranslateOptions& options_;
  ProgramLog& log_;
  bool draws_;
  std::optional<std::int64_t> all_lines_;  // A pipe's lines are not known in advance.
  std::int64_t lines_ = 0;
  std::int64_t source_tokens_ = 0;
  double seconds_ = 0;
  CpuTime at_window_start_;
  CpuTime cpu_;
};

}  // namespace nmt
