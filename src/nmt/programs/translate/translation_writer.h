#pragma once

#include <memory>
#include <vector>
#include "nmt/io/output_stream.h"
#include "nmt/programs/translate/review_list.h"
#include "nmt/programs/translate/translation_input.h"

namespace nmt {

// Writes translations in the chosen format, and their attention and the list for review if those are asked for.
class TranslationWriter {
 public:
  explicit TranslationWriter(const TranslateOptions& options);

  void write(const InputWindow& window, const std::vector<TextTranslation>& translations);
  void write(std::string_view whole_file) { output_.write(whole_file); }
  // Earlier files are replaced only now.
  void finish();

 private:
  const TranslateOptions& options_;
  std::unique_ptr<OutputFile> attention_;
  std::unique_ptr<OutputFile> review_;
  ReviewList doubtful_;
  OutputFile output_;
};

}  // namespace nmt
