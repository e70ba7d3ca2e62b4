#include "nmt/analysis/findings.h"

#include <algorithm>

#include "nmt/analysis/caveats.h"
#include "nmt/analysis/remedies.h"
#include "nmt/analysis/trace_views.h"

namespace nmt {
namespace {

using profiler::Node;

constexpr double kWorthTelling = 0.03;  // A finding must concern this fraction of the main node.
constexpr double kFarBelow = 0.5;

class Analyst {
 public:
  Analyst(const Record& record, const EpochProfile& epoch)
      : record_(record),
        epoch_(epoch),
        main_(epoch.main()),
        remedies_(record, epoch),
        has_roofline_(has_roofline(record, epoch)),
        lines_(trace_findings(epoch)) {}

  // On a starved machine every kernel looks slow, so none is blamed. A prediction's nodes are only as slow as it
  // assumed.
  std::vector<std::string> all() {
    if (main_.seconds <= 0) return std::move(lines_);
    const bool is_starved = starvation(record_, epoch_).has_value();
    if (!epoch_.is_trace() || main_.children.size() > 1) largest_cost(/*with_bound=*/has_roofline_ && !is_starved);
    if (is_starved || epoch_.is_trace()) return std::move(lines_);
    overall_bound();
    if (epoch_.prediction) return std::move(lines_);
    if (has_roofline_) slow_nodes();
    lost_time();
    if (record_.program == "nmt-train")
      lines_.emplace_back("nmt-train -advise times the flags that could make this run faster.");
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::string amount(double seconds) const {
    if (seconds > main_.seconds) return fmt::format("{:.4g} s", seconds);
    return fmt::format("{:.4g} s ({:.0f}% of {})", seconds, 100 * seconds / main_.seconds, main_.name);
  }
  [[nodiscard]] Roof roof(const Node& node) const { return roof_of(node, record_.hardware); }

  void largest_cost(bool with_bound) {
    const std::vector<Part> parts = parts_of(main_);
    const Part& largest = *std::ranges::max_element(parts, {}, &Part::seconds);
    std::string line =
        fmt::format("The largest cost is {}{}: {}.", largest.name,
                    largest.excluded.empty() ? "" : " without generator and criterion", amount(largest.seconds));
    if (with_bound) {
      double least = 0;
      for (const Node* node : largest.nodes) least += roof(*node).seconds;
      for (const Node* node : largest.excluded) least -= roof(*node).seconds;
      if (least > 0)
        line += fmt::format(" Running it at its bound would save at most {:.4g} s.",
                            std::max(0.0, largest.seconds - least));
    }
    lines_.push_back(line + remedies_.less_work(largest));
  }

  void overall_bound() {
    if (!has_roofline_ && record_.has_our_flags()) {
      lines_.emplace_back(
          "This profile has no roofline. A new record from -profiler_output shows what is far below its bound.");
    }
    if (!has_roofline_) return;
    const Roof least = roof(main_);
    lines_.push_back(fmt::format(
        "{} runs at {:.1f}% of the peak, and is bound mostly by {}. With this work, device and precision it "
        "cannot take less than {:.4g} s.",
        main_.name, 100 * main_.work.operations / record_.hardware.peak_flops / main_.seconds, name_of(least.bound),
        least.seconds));
    if (least.bound == Bound::compute) lines_.back() += remedies_.lower_precision();
  }

  void slow_nodes() {
    constexpr std::size_t kMostTold = 3;
    std::vector<std::pair<double, std::string>> slow;
    profiler::for_each_node(main_, [&](const Node& node, const std::string& path, int /*depth*/) {
      if (!is_innermost(node)) return;
      const auto [bound, least] = roof(node);
      const double saving = node.seconds - least;
      if (least <= 0 || least > kFarBelow * node.seconds || saving < kWorthTelling * main_.seconds) return;
      slow.emplace_back(
          saving,
          fmt::format("{} is far below its {} bound, at {:.0f}%. Running it at its bound would save at most {}.{}",
                      path, name_of(bound), 100 * least / node.seconds, amount(saving), remedies_.faster(path, bound)));
    });
    std::ranges::sort(slow, std::greater{});
    for (std::size_t i = 0; i < std::min(slow.size(), kMostTold); ++i) lines_.push_back(slow[i].second);
  }

  void lost_time() {
    double waiting = 0;
    profiler::for_each_node(main_, [&](const Node& node, const std::string& /*path*/, int /*depth*/) {
      if (node.name == profiler::kWaiting) waiting += node.seconds;
    });
    if (waiting > 2 * kWorthTelling * main_.seconds) {
      lines_.push_back(fmt::format("Threads wait for each other for {}, summed over the waiting nodes.{}",
                                   amount(waiting), remedies_.larger_batches()));
    }
    const auto tell = [&](std::string_view name, std::string_view what, const std::string& advice) {
      const Node* node = main_.find(name);
      if (!record_.has_our_flags() || node == nullptr || node->seconds < kWorthTelling * main_.seconds) return;
      lines_.push_back(fmt::format("{} {}. {}", what, amount(node->seconds), advice));
    };
    tell(profiler::kIdle, fmt::format("The {} has no work for", kind_of_device(record_.hardware.gpu)),
         "The host is too slow to feed it." + remedies_.larger_batches());
    tell("waiting_for_ranks", "Processes wait for each other for",
         "The straggler is the rank with the most encoder and decoder time.");
    tell("communication", "The exchange between the processes takes",
         record_.option("split_generator") == true || record_.sampled_softmax() > 0
             ? "A larger -accum_count spreads that."
             : "A larger -accum_count spreads that, and -split_generator keeps the largest gradient at home.");
    tell("save", "Saves within the epoch take", "Raise -save_every.");
  }

  const Record& record_;
  const EpochProfile& epoch_;
  const Node& main_;
  Remedies remedies_;
  bool has_roofline_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> observations(const Record& record, const EpochProfile& epoch) {
  return Analyst(record, epoch).all();
}

std::vector<std::string> findings(const Record& record, const EpochProfile& epoch) {
  std::vector<std::string> lines = caveats(record, epoch, "This run");
  std::ranges::move(observations(record, epoch), std::back_inserter(lines));
  return lines;
}

void report_with_findings(const EpochProfile& epoch, Recorder& recorder, Log& log) {
  if (epoch.tree.children.empty()) return;
  recorder.report(epoch);
  for (const std::string& finding : findings(recorder.record(), epoch)) log.info("Finding: {}", finding);
}

}  // namespace nmt
