#include "nmt/programs/translate/translation_input.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/translate/source_line.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// The lanes wait for each other at a window's end, so each needs several batches in it.
constexpr int kLanesPerWindow = 4;

// Text without spaces is cut into pieces of a few bytes.
std::int64_t estimate_tokens(const std::string& line) {
  return std::max(std::ssize(split_words(line)), std::ssize(line) / 4);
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

TranslationInput::TranslationInput(const TranslateOptions& options, const Translator& translator,
                                   const PreparedCall& call, const XliffFile* xliff)
    : options_(options),
      translator_(translator),
      call_(call),
      xliff_(xliff),
      max_lines_(std::int64_t{call.options.batch_size} * options.sort_window *
                 kernels::divide_up(translator.backend().traits().concurrency, kLanesPerWindow)),
      paths_{options.source} {
  if (xliff != nullptr) {
    std::ranges::move(xliff->texts(), std::back_inserter(xliff_texts_));
    return;
  }
  paths_.insert(paths_.end(), options.targets.begin(), options.targets.end());
  if (!options.target_prefix.empty()) paths_.push_back(options.target_prefix);
  readers_ = open_readers();
  // In files, a mismatch is found before any work. In a pipe it shows at the end.
  if (paths_.size() == 1 || !std::ranges::all_of(paths_, can_read_twice)) return;
  for (std::vector<SentenceReader> ahead = open_readers(); next_in_step(ahead);) {
  }
}

std::vector<SentenceReader> TranslationInput::open_readers() const {
  std::vector<SentenceReader> readers(paths_.begin(), paths_.end());
  if (options_.input_format == LineFormat::jsonl) readers[0].tolerate_bad_lines();
  return readers;
}

std::string TranslationInput::fault_in(std::string_view text, int side) const try {
  check_input(text, side, translator_.vocabularies(), call_);
  return {};
} catch (const Error& error) {
  return error.what();
}

// A bad source fails only its own line. A bad reference would falsify the scores, and ends the run.
void TranslationInput::add_line(InputWindow& window) {
  const SentenceReader& source = readers_[0];
  const bool is_json = options_.input_format == LineFormat::jsonl;
  if (const std::string fault = options_.targets.empty() ? "" : fault_in(readers_[1].line(), 1); !fault.empty())
    throw Error("{}, line {}: {}", name(1), source.line_number(), fault);
  RequestNotes& notes = window.notes.emplace_back();
  if (source.was_too_long()) notes.error = fmt::format("longer than the limit of {} bytes", LineReader::kMaxLineBytes);
  TextRequest& request =
      window.requests.emplace_back(is_json ? parse_request(source.line(), notes) : TextRequest{source.line()});
  if (notes.error.empty()) notes.error = fault_in(request.text, 0);
  if (!notes.error.empty()) request = {};
  request.number = source.line_number();
  if (call_.protection && !is_json) request.is_copied = code_.takes(request.text);
  if (!options_.target_prefix.empty()) request.prefix = readers_.back().line();

  std::vector<std::string>& references = window.references.emplace_back();
  // To sacreBLEU a byte-order mark is part of the first word.
  for (const SentenceReader& reader : std::span(readers_).subspan(1, options_.targets.size()))
    references.push_back(std::string(reader.had_byte_order_mark() ? kByteOrderMark : "") + reader.line());
}

InputWindow TranslationInput::whole_page() {
  std::string page;
  while (readers_[0].next()) page.append(readers_[0].line_number() > 1 ? "\n" : "").append(readers_[0].line());
  if (page.empty()) return {};
  return {{{.text = std::move(page), .number = 1}}, {{}}, {{}}};
}

InputWindow TranslationInput::next_of_xliff() {
  InputWindow window;
  for (; !xliff_texts_.empty() && std::ssize(window.requests) < max_lines_; xliff_texts_.pop_front())
    window.requests.push_back({.text = std::move(xliff_texts_.front().text), .number = xliff_texts_.front().line});
  window.notes.resize(window.requests.size());
  window.references.resize(window.requests.size());
  return window;
}

// A window's translations are held until it is done, and each may have a row of attention for every token.
InputWindow TranslationInput::next_window() {
  constexpr std::int64_t kTokensPerLine = 50;
  if (failure_) std::rethrow_exception(failure_);
  if (call_.options.html) return whole_page();
  if (xliff_ != nullptr) return next_of_xliff();
  InputWindow window;
  std::int64_t tokens = 0;
  try {
    while (std::ssize(window.requests) < max_lines_ && tokens < kTokensPerLine * max_lines_ &&
           (window.requests.empty() || ready()) && next_in_step(readers_)) {
      add_line(window);
      tokens += estimate_tokens(window.requests.back().text);
    }
  } catch (const Error&) {
    if (window.requests.empty()) throw;
    failure_ = std::current_exception();
  }
  return window;
}

void TranslationInput::warn_of_faults(Log& log) const {
  for (const SentenceReader& reader : readers_) reader.warn_of_faults(log);
  if (!code_.awaited().empty())
    log.warning("{} ends within code that lacks its {}, so its last lines are copied", name(0), code_.awaited());
}

}  // namespace nmt
