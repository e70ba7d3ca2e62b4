#pragma once

#include <deque>
#include <exception>
#include <string>
#include <vector>

#include "nmt/document/open_markup.h"
#include "nmt/document/xliff_file.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/programs/translate/json_request.h"
#include "nmt/programs/translate/translate_options.h"
#include "nmt/translate/translator.h"

namespace nmt {

// Consecutive lines of the input, as they are written.
struct InputWindow {
  std::vector<TextRequest> requests;                 // Each has its line's number.
  std::vector<RequestNotes> notes;                   // [lines]
  std::vector<std::vector<std::string>> references;  // [lines][files of -tgt]

  // Returns each line's first reference, or nothing without -tgt.
  [[nodiscard]] std::vector<std::string> scored_references() const;
};

// Reads the sentences to translate, with their references and prefixes if there are any.
class TranslationInput {
 public:
  // Given an XLIFF file, it reads the texts of that in place of the lines of the source.
  TranslationInput(const TranslateOptions& options, const Translator& translator, const PreparedCall& call,
                   const XliffFile* xliff);

  // Whether `next_window` would return without waiting for a source line.
  [[nodiscard]] bool ready() { return readers_.empty() || readers_[0].ready(); }
  // Reads up to -sort_window batches, and fewer of long lines. Once a line has come, none is waited for. The window
  // is empty at the end.
  InputWindow next_window();

  // File 0 is the source, and the references follow it.
  [[nodiscard]] const std::string& name(int file) const {
    return xliff_ != nullptr ? xliff_->name() : readers_.at(file).name();
  }
  void warn_of_faults(Log& log) const;

 private:
  [[nodiscard]] std::vector<SentenceReader> open_readers() const;
  // Returns what keeps the model from reading that side's text, or nothing.
  [[nodiscard]] std::string fault_in(std::string_view text, int side) const;
  void add_line(InputWindow& window);
  [[nodiscard]] InputWindow whole_page();
  [[nodiscard]] InputWindow next_of_xliff();

  const TranslateOptions& options_;
  const Translator& translator_;
  const PreparedCall& call_;
  const XliffFile* xliff_;
  std::int64_t max_lines_;
  std::vector<std::string> paths_;  // The source comes first, then the references, then any prefixes.
  std::vector<SentenceReader> readers_;
  OpenMarkup code_;
  std::deque<XliffFile::Text> xliff_texts_;
  std::exception_ptr failure_;  // A failure waits until the good lines before it are translated.
};

}  // namespace nmt
