#include "nmt/programs/translate/translation_input.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/text/normalisation.h"

namespace nmt {
namespace {

// The lanes wait for each other at a window's end, so each needs several batches in it.
constexpr int kLanesPerWindow = 4;

// Text without spaces is cut into pieces of a few bytes.
std::int64_t estimate_tokens(const std::string& line) {
  return std::min<std::int64_t>(std::max(std::ssize(split_words(line)), std::ssize(line) / 4), kMaxInputTokens);
}

}  // namespace

std::vector<std::string> InputWindow::scored_references() const {
  std::vector<std::string> first;
  for (const std::vector<std::string>& of_line : references) {
    if (of_line.empty()) break;
    first.push_back(of_line[0].substr(of_line[0].starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  }
  return first;
}

TranslationInput::TranslationInput(const TranslateOptions& options, int lanes)
    : max_lines_(std::int64_t{options.batch_size} * options.sort_window * kernels::divide_up(lanes, kLanesPerWindow)) {
  std::vector<std::string> paths{options.source};
  paths.insert(paths.end(), options.targets.begin(), options.targets.end());
  readers_ = std::vector<SentenceReader>(paths.begin(), paths.end());
  // In files, a mismatch is found before any work. In a pipe it shows at the end.
  if (paths.size() == 1 || !std::ranges::all_of(paths, can_read_twice)) return;
  for (std::vector<SentenceReader> ahead(paths.begin(), paths.end()); next_in_step(ahead);) {
  }
}

// A window's translations are held until it is done, and each may have a row of attention for every token.
InputWindow TranslationInput::next_window() {
  constexpr std::int64_t kTokensPerLine = 50;
  if (failure_) std::rethrow_exception(failure_);
  InputWindow window{readers_[0].line_number() + 1};
  std::int64_t tokens = 0;
  try {
    while (std::ssize(window.sources) < max_lines_ && tokens < kTokensPerLine * max_lines_ &&
           (window.sources.empty() || ready()) && next_in_step(readers_)) {
      tokens += estimate_tokens(window.sources.emplace_back(readers_[0].line()));
      std::vector<std::string>& references = window.references.emplace_back();
      // To sacreBLEU a byte-order mark is part of the first word.
      for (auto reader = readers_.begin() + 1; reader != readers_.end(); ++reader)
        references.push_back(std::string(reader->had_byte_order_mark() ? kByteOrderMark : "") + reader->line());
    }
  } catch (const Error&) {
    if (window.sources.empty()) throw;
    failure_ = std::current_exception();
  }
  return window;
}

void TranslationInput::warn_of_faults(Log& log) const {
  for (const SentenceReader& reader : readers_) reader.warn_of_faults(log);
}

}  // namespace nmt
