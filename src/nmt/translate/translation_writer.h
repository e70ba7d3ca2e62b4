#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nmt/log.h"
#include "nmt/storage/file.h"
#include "nmt/translate/translate_options.h"

namespace nmt {

// One side of an input line.
struct Sentence {
  std::string text;
  std::vector<WordId> ids;
};

struct TranslatedLine {
  std::int64_t number = 0;
  Sentence source;
  Sentence reference;
  Hypothesis best;                   // empty for an empty source
  std::optional<double> gold_score;  // if there are references, and the source is not empty
};

// Writes translations in the chosen format, and logs them and their average scores as OpenNMT does.
class TranslationWriter {
 public:
  TranslationWriter(const TranslateOptions& options, const Vocabulary& vocabulary, Log& log);

  void write(const std::vector<TranslatedLine>& lines);
  void log_averages() const;

 private:
  struct Average {
    double score = 0;
    std::size_t words = 0;
  };

  [[nodiscard]] std::string json_line(const TranslatedLine& line, const std::string& text) const;
  void log_line(const TranslatedLine& line, const std::string& text) const;

  File output_;
  OutputFormat format_;
  bool has_references_;
  bool logs_lines_;
  const Vocabulary& vocabulary_;
  Log& log_;
  Average predicted_;
  Average gold_;
};

}  // namespace nmt
