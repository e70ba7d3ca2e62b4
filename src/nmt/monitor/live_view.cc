#include "nmt/monitor/live_view.h"

#include "nmt/analysis/alignment.h"
#include "nmt/base/json.h"

namespace nmt {
namespace {

// A long run's points are kept evenly spread, by dropping the one whose neighbours are nearest to each other.
template <class Point>
void add_point(std::vector<Point>& points, const Point& point) {
  constexpr std::size_t kMostShown = 1000;
  points.push_back(point);
  if (points.size() <= kMostShown) return;
  const auto gap = [](auto inner) { return (inner + 1)->step - (inner - 1)->step; };
  auto densest = points.begin() + 1;
  for (auto inner = densest; inner + 1 != points.end(); ++inner) densest = gap(inner) < gap(densest) ? inner : densest;
  points.erase(densest);
}

}  // namespace

// The first report can be minutes away, so until then the progress draws the curve.
void LiveView::set(const RunningProgress& progress) {
  const std::scoped_lock lock(mutex_);
  shown_.progress = progress;
  if (has_report_) return;
  add_point(shown_.curve, {progress.step, progress.perplexity.value_or(0), progress.source_tokens_per_second});
}

void LiveView::set(const profiler::Node& running_total) {
  const std::scoped_lock lock(mutex_);
  shown_.tree = running_total;
}

void LiveView::add(const IterationReport& report) {
  const std::scoped_lock lock(mutex_);
  has_report_ = true;
  if (!shown_.curve.empty() && shown_.curve.back().step == report.step) shown_.curve.pop_back();
  add_point(shown_.curve, {report.step, report.perplexity, report.source_tokens_per_second});
}

void LiveView::add(const Validation& validation) {
  const std::scoped_lock lock(mutex_);
  add_point(shown_.validations, validation);
}

std::string LiveView::json() const {
  Shown shown = [&] {
    const std::scoped_lock lock(mutex_);
    return shown_;
  }();
  lift_output_layer(shown.tree);
  arrange(shown.tree, shared_outline({shown.tree}, 1));
  const nlohmann::json none = nlohmann::json::array();
  nlohmann::json object{{"tree", to_json(shown.tree)}, {"curve", none}, {"validations", none}};
  for (const CurvePoint& point : shown.curve)
    object["curve"].push_back({point.step, point.perplexity, point.tokens_per_second});
  for (const Validation& validation : shown.validations) {
    nlohmann::json& entry = object["validations"].emplace_back(nlohmann::json{{"step", validation.step}});
    for (const auto& [name, value] : validation.figures()) entry[name] = value;
  }
  if (const std::optional<RunningProgress>& progress = shown.progress) {
    object.update({{"epoch", progress->epoch},
                   {"last_epoch", progress->last_epoch},
                   {"iteration", progress->iteration},
                   {"iterations", progress->iterations},
                   {"seconds", progress->seconds}});
    if (progress->seconds_left) object["seconds_left"] = *progress->seconds_left;
  }
  return dump_json(object);
}

}  // namespace nmt
