#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/log.h"
#include "nmt/storage/file.h"
#include "nmt/translate/phrase_table.h"
#include "nmt/translate/translate_options.h"
#include "nmt/translate/translated_line.h"

namespace nmt {

// Writes translations in the chosen formats, and logs them and their scores as OpenNMT does.
class TranslationWriter {
 public:
  TranslationWriter(const TranslateOptions& options, const Vocabularies& vocabularies, Log& log);

  void write(const std::vector<TranslatedLine>& lines);
  void log_sums() const;

 private:
  // A hypothesis in words.
  struct Spelled {
    const Hypothesis& hypothesis;
    std::vector<std::string> tokens;
    std::string text;
  };

  struct Average {
    double score = 0;
    std::size_t words = 0;
  };

  [[nodiscard]] Spelled spell(const Hypothesis& hypothesis, const Sentence& source) const;
  [[nodiscard]] std::string json_line(const TranslatedLine& line, const std::vector<Spelled>& all) const;
  [[nodiscard]] std::string json_alignment(const Spelled& spelled, const Sentence& source) const;
  void write_attention(const TranslatedLine& line, const std::vector<Spelled>& all);
  void count(const TranslatedLine& line, const Spelled& best);
  void log_line(const TranslatedLine& line, const std::vector<Spelled>& all) const;

  const TranslateOptions& options_;
  const Vocabularies& vocabularies_;
  Log& log_;
  PhraseTable phrases_;
  std::optional<File> attention_;
  File output_;
  Average predicted_;
  Average gold_;
  Bleu bleu_;
  ChrF chrf_;
};

}  // namespace nmt
