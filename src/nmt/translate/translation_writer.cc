#include "nmt/translate/translation_writer.h"

#include <cmath>

#include "nmt/storage/json.h"

namespace nmt {
namespace {

std::string json_score(std::optional<double> score) {
  return score && std::isfinite(*score) ? fmt::format("{:.6f}", *score) : "null";
}

}  // namespace

TranslationWriter::TranslationWriter(const TranslateOptions& options, const Vocabulary& vocabulary, Log& log)
    : output_(File::create(options.output)),
      format_(options.output_format),
      has_references_(!options.target.empty()),
      // Beside standard output the lines would be noise, unless they alone show the references' scores.
      logs_lines_(options.output != "-" || (has_references_ && format_ == OutputFormat::text)),
      vocabulary_(vocabulary),
      log_(log) {}

void TranslationWriter::write(const std::vector<TranslatedLine>& lines) {
  std::string output;
  for (const TranslatedLine& line : lines) {
    const std::string text = vocabulary_.join(line.best.words);
    output += (format_ == OutputFormat::jsonl ? json_line(line, text) : text) + '\n';
    if (line.source.ids.empty()) continue;
    if (logs_lines_) log_line(line, text);
    predicted_ = {predicted_.score + line.best.score, predicted_.words + line.best.words.size()};
    gold_ = {gold_.score + line.gold_score.value_or(0), gold_.words + line.reference.ids.size()};
  }
  output_.write(output);
}

void TranslationWriter::log_averages() const {
  for (const auto& [name, total] : {std::pair("PRED", predicted_), {"GOLD", gold_}}) {
    if (total.words == 0) continue;
    const double average = total.score / static_cast<double>(total.words);
    log_.info("{0} AVG SCORE: {1:.2f}, {0} PPL: {2:.2f}", name, average, std::exp(-average));
  }
}

std::string TranslationWriter::json_line(const TranslatedLine& line, const std::string& text) const {
  return fmt::format(R"({{"line": {}, "hypotheses": [{{"text": {}, "score": {}}}]{}}})", line.number, dump_json(text),
                     json_score(line.best.score),
                     has_references_ ? R"(, "gold_score": )" + json_score(line.gold_score) : "");
}

void TranslationWriter::log_line(const TranslatedLine& line, const std::string& text) const {
  log_.info("SENT {}: {}", line.number, line.source.text);
  if (line.gold_score) {
    log_.info("GOLD {}: {}", line.number, line.reference.text);
    log_.info("GOLD SCORE: {:.2f}", *line.gold_score);
  }
  log_.info("PRED {}: {}", line.number, text);
  log_.info("PRED SCORE: {:.2f}", line.best.score);
}

}  // namespace nmt
