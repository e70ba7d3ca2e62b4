#include "nmt/programs/translate/review_list.h"

#include <algorithm>
#include <cmath>

#include "nmt/analysis/grid.h"
#include "nmt/base/strings.h"
#include "nmt/io/line_reader.h"

namespace nmt {

void ReviewList::add(const TextRequest& request, const TextTranslation& translation) {
  if (translation.source.ids.empty() && translation.notices.empty()) return;
  std::string notices;
  for (const Notice& notice : translation.notices) notices.append(notices.empty() ? "" : "; ").append(notice.text);
  const TextHypothesis& best = translation.best();
  lines_.push_back({request.number, best.confidence, request.text, best.text, std::move(notices)});
}

// Excel reads a CSV file as UTF-8 only if it has a byte-order mark.
std::string ReviewList::take_csv(double share) {
  std::ranges::stable_sort(lines_, {}, &Line::confidence);
  const double doubtful = std::ceil(share * static_cast<double>(lines_.size()));
  Grid grid{{"line", "confidence", "source", "translation", "notices"}};
  const auto cell = [](const std::string& text) { return escape_controls(text, /*kept=*/""); };
  for (double place = 0; const Line& line : std::exchange(lines_, {})) {
    if (place++ >= doubtful && line.notices.empty()) continue;
    grid.push_back({std::to_string(line.number), fmt::format("{:.4f}", line.confidence), cell(line.source),
                    cell(line.translation), cell(line.notices)});
  }
  return std::string(kByteOrderMark) + grid_csv(grid);
}

}  // namespace nmt
