#include "nmt/programs/translate/translation_progress.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "nmt/base/numbers.h"
#include "nmt/io/file.h"
#include "nmt/io/line_reader.h"

namespace nmt {
namespace {

// A fault of the file is left for the translation to report, once it has done the lines before it.
std::optional<std::int64_t> count_lines(const std::string& path) try {
  if (!can_read_twice(path)) return std::nullopt;
  LineReader reader(path);
  while (reader.next()) {
  }
  return reader.line_number();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

// Translations that go to the terminal show the progress themselves.
TranslationProgress::TranslationProgress(const TranslateOptions& options, ProgramLog& log)
    : options_(options),
      log_(log),
      draws_(log.shows_status() && (options.output != "-" || isatty(STDOUT_FILENO) == 0)),
      all_lines_(draws_ ? count_lines(options.source) : std::nullopt) {}

void TranslationProgress::add(const std::vector<TextTranslation>& translations, double seconds) {
  lines_ += std::ssize(translations);
  for (const TextTranslation& translation : translations) source_tokens_ += std::ssize(translation.source.ids);
  seconds_ += seconds;
  const CpuTime now = cpu_time();
  cpu_ = {cpu_.user + now.user - at_window_start_.user, cpu_.system + now.system - at_window_start_.system};
  if (!draws_) return;
  const double speed = static_cast<double>(lines_) / seconds_;
  if (!all_lines_) return log_.set_status(fmt::format("{} lines  {:.0f} lines/s", with_commas(lines_), speed));
  const std::int64_t all = std::max(*all_lines_, lines_);
  log_.set_status(fmt::format("{} {}/{}  {:.0f} lines/s  {} left",
                              progress_bar(static_cast<double>(lines_) / static_cast<double>(all)), with_commas(lines_),
                              with_commas(all), speed, clock_time(static_cast<double>(all - lines_) / speed)));
}

void TranslationProgress::finish() {
  log_.set_status("");
  if (lines_ == 0) return;
  if (options_.time) {
    Log log(log_);
    log.info("Average sentence translation time (in seconds):");
    for (const auto& [kind, seconds] : {std::pair("real", seconds_), {"user", cpu_.user}, {"sys", cpu_.system}})
      log.info("avg {}\t{:.6f}", kind, seconds / static_cast<double>(lines_));
  }
  const double lines_per_second = static_cast<double>(lines_) / seconds_;
  const double tokens_per_second = static_cast<double>(source_tokens_) / seconds_;
  Log(log_).event(
      "speed", {{"lines", lines_}, {"seconds", seconds_}, {"source_tokens_per_second", tokens_per_second}},
      fmt::format("{} {} line{} in {:.2f} s: {:.1f} lines/s, {} source tokens/s",
                  options_.call.score_only ? "Scored" : "Translated", with_commas(lines_), lines_ == 1 ? "" : "s",
                  seconds_, lines_per_second, with_commas(std::llround(tokens_per_second))));
}

}  // namespace nmt
