#include "nmt/analysis/findings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nmt/base/numbers.h"

namespace nmt {
namespace {

using profiler::Node;

constexpr double kWorthTelling = 0.03;  // A finding must concern this fraction of the main node.
constexpr double kFarBelowPeak = 0.5;

class Analyst {
 public:
  Analyst(const Record& record, const EpochProfile& epoch)
      : record_(record), main_(epoch.main()), peak_(record.hardware.peak_flops), training_(main_.name == "train") {}

  std::vector<std::string> all() {
    if (main_.seconds <= 0) return {};
    largest_cost();
    distance_from_peak();
    lost_time();
    return std::move(lines_);
  }

 private:
  [[nodiscard]] bool on_gpu() const { return !record_.hardware.gpu.empty(); }
  [[nodiscard]] bool option_is(const char* name, const nlohmann::json& value) const {
    return record_.options.value(name, nlohmann::json()) == value;
  }
  [[nodiscard]] std::string amount(double seconds) const {
    return fmt::format("{:.4g} s ({:.0f}% of {})", seconds, 100 * seconds / main_.seconds, main_.name);
  }
  [[nodiscard]] double seconds_at_peak(double flops) const { return flops / peak_; }

  void largest_cost() {
    const std::vector<Part> parts = parts_of(main_);
    const Part& largest = *std::ranges::max_element(parts, {}, &Part::seconds);
    std::string line = fmt::format("The largest cost is {}: {}.", largest.name, amount(largest.seconds));
    if (peak_ > 0 && largest.flops > 0) {
      line += fmt::format(" Running it at the peak would save at most {:.4g} s.",
                          std::max(0.0, largest.seconds - seconds_at_peak(largest.flops)));
    }
    lines_.push_back(line + less_work(largest));
  }

  [[nodiscard]] std::string less_work(const Part& part) const {
    if (!training_) return record_.program == "nmt-translate" ? " A lower -beam_size does less work." : "";
    if (part.name == kOutputLayer && record_.sampled_softmax() > 0) return " It grows with -sampled_softmax.";
    if (part.name == kOutputLayer) {
      const auto words = record_.model.find("target_words");
      return fmt::format(
          " It grows with the target vocabulary{}: halving -tgt_vocab_size would save at most {:.4g} s. "
          "-sampled_softmax does less work on the same vocabulary.",
          words == record_.model.end() ? "" : " of " + with_commas(words->second) + " words", part.seconds / 2);
    }
    if (part.name == "encoder" && on_gpu() && option_is("cudnn", "none")) return " Try -cudnn RNN.";
    if (part.name == "encoder" || part.name == "decoder") return " It grows with -layers, and with -rnn_size squared.";
    if (part.name == "optimizer") return " It is paid once an update, so a larger -max_batch_size spreads it.";
    return part.name == "save" ? " Raise -save_every." : "";
  }

  void distance_from_peak() {
    if (peak_ <= 0 || main_.work.operations <= 0) {
      lines_.emplace_back(
          "This profile has no FLOP counts. A record from -profiler_output shows what is far below peak.");
      return;
    }
    const double floor = seconds_at_peak(main_.work.operations);
    lines_.push_back(fmt::format(
        "{} runs at {:.0f}% of the peak. With this work, device and precision it cannot take less than {:.4g} s.",
        main_.name, 100 * floor / main_.seconds, floor));
    std::vector<std::pair<double, std::string>> slow;
    profiler::for_each_node(main_, [&](const Node& node, const std::string& path, int /*depth*/) {
      const bool innermost = std::ranges::none_of(
          node.children, [&](const Node& child) { return child.work.operations > node.work.operations / 4; });
      const double least = seconds_at_peak(node.work.operations);
      if (!innermost || least <= 0 || least > kFarBelowPeak * node.seconds) return;
      if (node.seconds - least < kWorthTelling * main_.seconds) return;
      slow.emplace_back(
          node.seconds - least,
          fmt::format("{} is far below the peak, at {:.0f}%. Running it at the peak would save at most {}.{}", path,
                      100 * least / node.seconds, amount(node.seconds - least), faster(path)));
    });
    std::ranges::sort(slow, std::greater{});
    for (std::size_t i = 0; i < std::min<std::size_t>(slow.size(), 3); ++i) lines_.push_back(slow[i].second);
  }

  [[nodiscard]] std::string faster(std::string_view path) const {
    if (on_gpu() && path.starts_with("encoder") && option_is("cudnn", "none")) return " Try -cudnn RNN.";
    if (on_gpu() && path.starts_with("decoder") && option_is("cuda_graphs", false)) return " Try -cuda_graphs true.";
    if (path.find("recurrence") == std::string_view::npos) return "";
    return fmt::format(" Its GEMMs are small: try a larger {}.", training_ ? "-max_batch_size" : "-batch_size");
  }

  void lost_time() {
    double waiting = 0;
    profiler::for_each_node(main_, [&](const Node& node, const std::string& /*path*/, int /*depth*/) {
      if (node.name == profiler::kWaiting) waiting += node.seconds;
    });
    if (waiting > 2 * kWorthTelling * main_.seconds) {
      lines_.push_back(fmt::format("Threads wait for each other for {}. Give each a free core, or lower -threads.",
                                   amount(waiting)));
    }
    const auto tell = [&](std::string_view name, std::string_view what, std::string_view advice) {
      const Node* node = main_.find(name);
      if (node == nullptr || node->seconds < kWorthTelling * main_.seconds) return;
      lines_.push_back(fmt::format("{} {}. {}", what, amount(node->seconds), advice));
    };
    tell(profiler::kIdle, "The GPU has no work for", "The host is too slow to feed it: try larger batches.");
    tell("waiting_for_ranks", "Processes wait for each other for",
         "The straggler is the rank with the most encoder and decoder time in the table above.");
    tell("communication", "The gradients' all-reduce takes", "A larger -accum_count spreads that.");
    tell("save", "Saves within the epoch take", "Raise -save_every.");
    if (training_ && on_gpu() && record_.hardware.precision == "fp32") {
      lines_.emplace_back("GEMMs are in fp32. From sm_80 on, -precision bf16 has a higher peak.");
    }
  }

  const Record& record_;
  const Node& main_;
  double peak_;
  bool training_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<Part> parts_of(const Node& main) {
  Part output{kOutputLayer};
  for (const char* path : {"decoder.bwd.generator", "decoder.bwd.criterion"}) {
    const Node* node = main.find(path);
    if (node != nullptr) output = {output.name, output.seconds + node->seconds, output.flops + node->work.operations};
  }
  std::vector<Part> parts;
  for (const Node& node : main.children) {
    parts.push_back({node.name, node.seconds, node.work.operations});
    if (node.name != "decoder" || output.seconds == 0) continue;
    parts.back() = {node.name, std::max(0.0, node.seconds - output.seconds), node.work.operations - output.flops};
    parts.push_back(output);
  }
  parts.push_back({main.children.empty() ? main.name : "the rest", main.self_seconds()});
  return parts;
}

std::vector<std::string> findings(const Record& record, const EpochProfile& epoch) {
  return Analyst(record, epoch).all();
}

}  // namespace nmt
