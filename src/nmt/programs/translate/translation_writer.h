#pragma once

#include <optional>
#include <vector>
#include "nmt/base/file.h"
#include "nmt/programs/translate/translate_options.h"

namespace nmt {

// Writes translations in the chosen format, and their attention if that is asked for.
class TranslationWriter {
 public:
  explicit TranslationWriter(const TranslateOptions& options);

  void write(std::int64_t first_line, const std::vector<TextTranslation>& translations);

 private:
  const TranslateOptions& options_;
  std::optional<File> attention_;
  File output_;
};

}  // namespace nmt
