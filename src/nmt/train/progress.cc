#include "nmt/train/progress.h"

#include <cmath>

namespace nmt {
namespace {

std::string clock_time(double seconds) {
  const auto whole = std::llround(seconds);
  return whole >= 3600 ? fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
                       : fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(Log& log, int epoch, int batches, TokenCounts done, TokenCounts total)
    : log_(log), epoch_(epoch), batches_(batches), done_before_(done), total_(total) {}

void ProgressBar::advance(int iteration, TokenCounts tokens) {
  constexpr double kSecondsBetweenDraws = 0.1;
  done_ += tokens;
  if (!log_.shows_status()) return;
  const double seconds = watch_.seconds();
  if (seconds < next_draw_) return;
  next_draw_ = seconds + kSecondsBetweenDraws;
  log_.set_status(text(iteration, seconds));
}

std::string ProgressBar::text(int iteration, double seconds) const {
  const double all_done = done_before_.both() + done_.both();
  return fmt::format("Epoch {} {} {}/{}  {} tokens/s  {} left", epoch_, progress_bar(all_done / total_.both()),
                     iteration, batches_, with_commas(std::llround(static_cast<double>(done_.source) / seconds)),
                     clock_time((total_.both() - all_done) / done_.both() * seconds));
}

}  // namespace nmt
