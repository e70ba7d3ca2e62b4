#include "nmt/programs/translate/translation_writer.h"

#include <fmt/ranges.h>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "nmt/translate/translation_json.h"

namespace nmt {
namespace {

using Json = nlohmann::ordered_json;

std::string jsonl_line(std::int64_t line, const RequestNotes& notes, const TextTranslation& translation,
                       const TranslateOptions& options) {
  Json object{{"line", line}};
  if (!notes.id.is_null()) object["id"] = notes.id;
  if (notes.error.empty()) {
    object.update(to_json(translation, options.call, !options.targets.empty()));
  } else {
    object["error"] = notes.error;
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

// A pair without a source cannot be scored, and must not pass for a good one.
std::string score_line(const TextTranslation& translation) {
  return fmt::format("{:.6f}\t{}\n", translation.reference_score.value_or(-INFINITY), translation.scored_tokens());
}

// There are always `n_best` lines, so that a reader can find a sentence's by counting.
std::string text_lines(const TextTranslation& translation, int n_best) {
  std::string lines;
  for (const TextHypothesis& hypothesis : translation.hypotheses) lines += hypothesis.text + '\n';
  return lines.append(n_best - translation.hypotheses.size(), '\n');
}

std::string attention_blocks(std::int64_t line, const TextTranslation& translation) {
  const std::vector<std::string>& source = translation.source.tokens;
  std::string text;
  for (const TextHypothesis& hypothesis : translation.shown_hypotheses()) {
    text += fmt::format("{} ||| {} ||| {:.6f} ||| {} ||| {} {}\n", line, fmt::join(hypothesis.tokens, " "),
                        hypothesis.score, fmt::join(source, " "), source.size(), hypothesis.tokens.size());
    for (const std::vector<float>& row : hypothesis.attention) text += fmt::format("{:.6f}\n", fmt::join(row, " "));
    text += '\n';
  }
  return text;
}

}  // namespace

TranslationWriter::TranslationWriter(const TranslateOptions& options)
    : options_(options),
      attention_(options.save_attention.empty() ? nullptr : std::make_unique<OutputFile>(options.save_attention)),
      review_(options.review.empty() ? nullptr : std::make_unique<OutputFile>(options.review)),
      output_(options.output) {}

void TranslationWriter::write(const InputWindow& window, const std::vector<TextTranslation>& translations) {
  constexpr std::size_t kBufferBytes = std::size_t{1} << 20U;
  std::string output;
  for (int i = 0; i < std::ssize(translations); ++i) {
    const std::int64_t line = window.requests[i].number;
    output += options_.output_format == LineFormat::jsonl ? jsonl_line(line, window.notes[i], translations[i], options_)
              : options_.call.score_only                  ? score_line(translations[i])
                                                          : text_lines(translations[i], options_.call.search.n_best);
    if (attention_) attention_->write(attention_blocks(line, translations[i]));
    if (review_) doubtful_.add(window.requests[i], translations[i]);
    if (output.size() > kBufferBytes) output_.write(std::exchange(output, {}));
  }
  output_.write(output);
}

void TranslationWriter::finish() {
  if (attention_) attention_->commit();
  output_.commit();
  if (!review_) return;
  review_->write(doubtful_.take_csv(options_.review_share));
  review_->commit();
}

}  // namespace nmt
