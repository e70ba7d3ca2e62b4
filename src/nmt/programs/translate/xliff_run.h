#pragma once

#include <string>
#include <vector>

#include "nmt/document/xliff_file.h"
#include "nmt/translate/translator.h"

namespace nmt {

// An XLIFF file while it is being translated.
class XliffRun {
 public:
  explicit XliffRun(const std::string& path) : file_(path) {}

  [[nodiscard]] const XliffFile& file() const { return file_; }
  // Returns the options with the file's target language. It throws if the models have other languages than the file.
  [[nodiscard]] CallOptions fit(CallOptions options, const ModelLanguages& languages);
  // Takes the translations of the file's next texts.
  void add(const std::vector<TextTranslation>& translations);
  [[nodiscard]] std::string result(Log& log) const { return file_.with(translations_, language_, log); }

 private:
  XliffFile file_;
  std::string language_;
  std::vector<XliffTranslation> translations_;
};

}  // namespace nmt
