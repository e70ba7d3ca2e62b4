#include "nmt/trace/trace_profile.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "nmt/base/numbers.h"
#include "nmt/profile/rank_spread.h"
#include "nmt/trace/activity.h"
#include "nmt/trace/placement.h"
#include "profiler/fold.h"

namespace nmt::trace {
namespace {

template <class Predicate>
bool any_span(const Events& events, const Predicate& holds) {
  return std::ranges::any_of(events.lanes, [&](const Lane& lane) { return std::ranges::any_of(lane.spans, holds); });
}

// The top node has the name that a record of the same run would have.
std::string_view top_name(Events& events) {
  const int bwd = events.names.number_of("bwd");
  if (any_span(events, [&](const Span& span) { return span.role == Role::backward || span.name == bwd; }))
    return "train";
  return events.is_timeline && !events.steps.empty() ? "translate" : "trace";
}

bool is_device_lane(const Events& events, const Lane& lane) {
  return events.is_timeline && lane.name == kind_of_device(lane.name);
}

// The main lane is nmt's device, or else the thread that steps, or else the one whose spans cover most time.
const Lane& main_lane(const Events& events) {
  const auto weight = [&](const Lane& lane) {
    double covered = 0;
    Interval rest{kNoLink, std::numeric_limits<Nanoseconds>::max()};
    bool leads = false;
    for (const Span& span : lane.spans) {
      leads = leads || span.role == Role::step || span.role == Role::attribute;
      if (span.role == Role::step) continue;
      covered += rest.seconds_of(span.begin, span.end);
      rest.begin = std::max(rest.begin, span.end);
    }
    return std::tuple(covered > 0, is_device_lane(events, lane), leads, covered);
  };
  std::vector<std::tuple<bool, bool, bool, double>> weights;
  for (const Lane& lane : events.lanes) weights.push_back(weight(lane));
  return events.lanes[std::ranges::max_element(weights) - weights.begin()];
}

// Charges a trace's time within a window to the nodes of one tree.
class Accountant {
 public:
  Accountant(Events& events, Interval window)
      : events_(events),
        window_(window),
        on_device_(any_span(events, [](const Span& span) { return is_work(span.role); })),
        top_(tree_.child(PathTree::kRoot, events.names.number_of(top_name(events)))),
        placement_(events, tree_, top_),
        main_(main_lane(events)) {}

  [[nodiscard]] EpochProfile profile() {
    walk(main_, top_);
    for (const Lane& lane : events_.lanes) {
      if (&lane != &main_)
        walk(lane, on_device_ ? top_ : tree_.child(PathTree::kRoot, events_.names.number_of(lane.name)));
    }
    int streams = 0;
    for (const Lane& lane : events_.lanes) streams += charge_work(lane) ? 1 : 0;

    EpochProfile epoch{.tree = tree_.totals(events_.names), .activities = {activity_of(work_)}};
    epoch.activities[0].streams = streams;
    epoch.activities[0].rank = events_.rank.value_or(0);
    if (!on_device_) add_gaps(epoch);
    epoch.tree = profiler::folded(std::move(epoch.tree));
    epoch.operators = operators_.totals(events_.names).children;
    std::ranges::stable_sort(epoch.operators, std::greater{}, &profiler::Node::seconds);
    if (std::ssize(epoch.operators) > profiler::kMaxReadNodes) epoch.operators.resize(profiler::kMaxReadNodes);
    return epoch;
  }

  [[nodiscard]] bool has_device() const { return on_device_ || is_device_lane(events_, main_); }

 private:
  struct Launch {
    Place place;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
  };

  void charge(const Place& place, double seconds) {
    tree_[place.node].self_seconds += seconds;
    if (place.operator_name != kNoOperator)
      operators_[operators_.child(PathTree::kRoot, place.operator_name)].self_seconds += seconds;
  }

  // Each moment of a thread goes to its innermost open span, so spans that overlap without nesting count only once.
  void walk(const Lane& lane, int node) {
    std::vector<std::pair<Nanoseconds, Place>> open;
    Nanoseconds charged_until = kNoLink;
    const auto charge_until = [&](Nanoseconds time) {
      if (!on_device_ && !open.empty()) charge(open.back().second, window_.seconds_of(charged_until, time));
      charged_until = std::max(charged_until, time);
    };
    const auto close_until = [&](Nanoseconds time) {
      for (; !open.empty() && open.back().first <= time; open.pop_back()) charge_until(open.back().first);
    };
    for (const Span& span : lane.spans) {
      if (is_work(span.role) || span.role == Role::step) continue;
      close_until(span.begin);
      charge_until(span.begin);
      const Place around = open.empty() ? Place{node} : open.back().second;
      if (on_device_ && span.role == Role::launch) {
        if (span.link != kNoLink) launches_[span.link] = {around, span.begin, span.end};
        continue;
      }
      const Place& place = open.emplace_back(span.end, placement_.place(span, around, lane)).second;
      if (window_.holds(span.begin)) count(span, place, around);
      if (!on_device_) note_host_span(span, around);
    }
    close_until(std::numeric_limits<Nanoseconds>::max());
  }

  void count(const Span& span, const Place& place, const Place& around) {
    if (place.node != around.node) ++tree_[place.node].calls;
    if (is_operator(span.role)) ++operators_[operators_.child(PathTree::kRoot, span.name)].calls;
  }

  void note_host_span(const Span& span, const Place& around) {
    if (window_.seconds_of(span.begin, span.end) <= 0) return;
    const Work inside{.begin = std::max(span.begin, window_.begin),
                      .end = std::min(span.end, window_.end),
                      .communicates = communicates(events_.names[span.name])};
    extent_.cover(inside.begin, inside.end);
    if (inside.communicates || (is_operator(span.role) && around.operator_name == kNoOperator)) work_.push_back(inside);
  }

  // Work belongs to the step in which it was launched, wherever it ran. Returns whether the lane had any.
  bool charge_work(const Lane& lane) {
    const std::size_t before = work_.size();
    for (const Span& span : lane.spans) {
      if (!is_work(span.role)) continue;
      const auto found = launches_.find(span.link);
      const bool is_launched = found != launches_.end();
      const Launch launch = is_launched ? found->second : Launch{{top_}, span.begin, kNoLink};
      if (!window_.holds(launch.begin)) continue;
      Place place = launch.place;
      if (place.operator_name == kNoOperator)
        place.node = tree_.child(place.node, events_.names.number_of(is_launched ? "(no operator)" : "(no launch)"));
      place.node = tree_.child(place.node, span.name);
      ++tree_[place.node].calls;
      charge(place, 1e-9 * static_cast<double>(span.end - span.begin));
      work_.push_back({span.begin, span.end, launch.end, span.role, communicates(events_.names[span.name])});
    }
    return work_.size() > before;
  }

  // On the host the top node is wall time, so it also holds the time between the main thread's spans.
  void add_gaps(EpochProfile& epoch) const {
    const double seconds = epoch.activities[0].seconds = extent_.seconds_of(extent_.begin, extent_.end);
    if (!epoch.has_tree()) return;
    const profiler::Node* valid = epoch.tree.find("valid");
    profiler::Node& top = epoch.tree.children[0];
    const double gaps = std::max(0.0, seconds - top.seconds - (valid != nullptr ? valid->seconds : 0));
    top.seconds += gaps;
    epoch.tree.seconds += gaps;
  }

  Events& events_;
  Interval window_;
  bool on_device_;
  PathTree tree_;
  int top_;
  Placement placement_;
  const Lane& main_;  // The lanes are weighed after the placement has sorted them.
  PathTree operators_;
  std::unordered_map<std::int64_t, Launch> launches_;
  std::vector<Work> work_;
  Interval extent_;
};

// Drops the other steps, and returns the time that these cover.
Interval keep_steps(Events& events, StepRange range, const std::string& path) {
  if (events.steps.empty())
    throw Error("{} has no steps for -steps to pick. PyTorch marks them if its profiler has a schedule", path);
  if (!events.steps.contains(range.first) || !events.steps.contains(range.last)) {
    throw Error("{} has no step {}. Its steps run from {} to {}", path,
                events.steps.contains(range.first) ? range.last : range.first, events.steps.begin()->first,
                events.steps.rbegin()->first);
  }
  std::erase_if(events.steps, [&](const auto& step) { return step.first < range.first || step.first > range.last; });
  Interval window;
  for (const auto& [number, step] : events.steps) window.cover(step.interval.begin, step.interval.end);
  return window;
}

}  // namespace

std::optional<StepRange> parse_steps(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = number_in<std::int64_t>(text.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : number_in<std::int64_t>(text.substr(dash + 1));
  return first && last && *first <= *last ? std::optional(StepRange{*first, *last}) : std::nullopt;
}

Record profile_of(Events events, std::optional<StepRange> steps, const std::string& path) {
  if (events.lanes.empty()) throw Error("{} is a trace without events that take time", path);
  const Interval window =
      steps ? keep_steps(events, *steps, path) : Interval{kNoLink, std::numeric_limits<Nanoseconds>::max()};
  Accountant accountant(events, window);
  Record record{.epochs = {accountant.profile()}};
  EpochProfile& epoch = record.epochs[0];
  if (!epoch.has_tree())
    throw Error("{} is a trace without events that take time{}", path, steps ? " in those steps" : "");
  if (epoch.tree.seconds > profiler::kMaxReadSeconds) throw Error("{} has over 1e12 seconds of events", path);
  const bool is_ours = events.is_timeline && !events.steps.empty();
  record.program = is_ours ? "nmt-" + epoch.main().name : "trace";
  if (accountant.has_device())
    record.hardware.gpu = events.device.empty() ? kind_of_device(main_lane(events).name) : events.device;
  epoch.batches = std::ssize(events.steps);
  constexpr std::int64_t kMostTokens = std::int64_t{1} << 32U;
  for (const auto& [number, step] : events.steps)
    epoch.tokens += {std::clamp<std::int64_t>(step.tokens.source, 0, kMostTokens),
                     std::clamp<std::int64_t>(step.tokens.target, 0, kMostTokens)};
  return record;
}

Record join_ranks(std::vector<Record> ranks) {
  for (const Record& rank : ranks) {
    if (rank.epoch(0).activities.size() != 1)
      throw UsageError("{} is not the trace of one rank. Only such files make one run, and compare takes any",
                       rank.name);
  }
  const auto rank_of = [](const Record& record) { return record.epoch(0).activities[0].rank; };
  std::ranges::stable_sort(ranks, {}, rank_of);
  if (const auto same = std::ranges::adjacent_find(ranks, {}, rank_of); same != ranks.end()) {
    throw UsageError(
        "{} and {} are both of rank {}. Give one file for each rank, from one cycle of the profiler, or set runs side "
        "by side with compare",
        same->name, std::next(same)->name, rank_of(*same));
  }
  std::vector<EpochProfile> epochs;
  for (const Record& rank : ranks) epochs.push_back(rank.epoch(0));
  Record run = std::move(ranks[0]);
  run.hardware.processes = static_cast<int>(epochs.size());
  if (epochs.size() > 1) run.epochs = {merge_ranks(epochs)};
  return run;
}

}  // namespace nmt::trace
