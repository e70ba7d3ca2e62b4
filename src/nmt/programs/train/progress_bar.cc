#include "nmt/programs/train/progress_bar.h"

#include <cmath>
#include "nmt/base/numbers.h"

namespace nmt {
void ProgressBar::on_epoch_start(const EpochStart& epoch) {
  epoch_ = epoch;
  done_ = {};
  watch_ = {};
  next_draw_ = 0;
}

void ProgressBar::on_update(int iteration, TokenCounts tokens) {
  constexpr double kSecondsBetweenDraws = 0.1;
  done_ += tokens;
  const double seconds = watch_.seconds();
  if (!log_.shows_status() || seconds < next_draw_) return;
  next_draw_ = seconds + kSecondsBetweenDraws;

  const double all_done = epoch_.tokens_done.both() + done_.both();
  log_.set_status(fmt::format("Epoch {} {} {}/{}  {} tokens/s  {} left", epoch_.epoch,
                              progress_bar(all_done / epoch_.tokens.both()), iteration, epoch_.iterations,
                              with_commas(std::llround(static_cast<double>(done_.source) / seconds)),
                              clock_time((epoch_.tokens.both() - all_done) / done_.both() * seconds)));
}

}  // namespace nmt
