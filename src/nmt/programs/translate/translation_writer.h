#pragma once

#include <memory>
#include <vector>
#include "nmt/io/output_stream.h"
#include "nmt/programs/translate/translation_input.h"

namespace nmt {

// Writes translations in the chosen format, and their attention if that is asked for.
class TranslationWriter {
 public:
  explicit TranslationWriter(const TranslateOptions& options);

  void write(const InputWindow& window, const std::vector<TextTranslation>& translations);
  // Only this tells whether all has been written.
  void finish();

 private:
  struct Destination {
    explicit Destination(const std::string& path) : file(File::create(path)), stream(file) {}

    File file;
    OutputStream stream;
  };

  const TranslateOptions& options_;
  std::unique_ptr<Destination> attention_;
  Destination output_;
};

}  // namespace nmt
