#include "nmt/prediction/cluster.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/ranks.h"
#include "nmt/base/system.h"
#include "profiler/line_format.h"
#include "profiler/table.h"

// docs/guides/parallel.md states this model and its assumptions.
namespace nmt {
namespace {

using profiler::Node;

constexpr double kHeapsExponent = 0.75;  // The distinct words of a text grow with this power of its length.
constexpr double kLeastEfficiency = 0.5;
constexpr double kErrorFactor = 1.2;
constexpr int kMostListedHosts = 256;

double seconds_of(const Node& top, std::string_view path) {
  const Node* node = top.find(path);
  return node != nullptr ? node->seconds : 0;
}

// Prices the epoch of a record on other numbers of hosts.
class ClusterModel {
 public:
  ClusterModel(const Record& record, const EpochProfile& epoch, const ExchangeSizes& exchange, const Link& link)
      : exchange_(exchange),
        link_(link),
        train_(epoch.main()),
        processes_(std::max(record.hardware.processes, 1)),
        was_split_(processes_ > 1 && record.option("split_generator") == true),
        batches_(static_cast<double>(epoch.batches)),
        accumulated_(
            record.option("accum_count").is_number() ? std::max(record.option("accum_count").get<double>(), 1.0) : 1),
        batch_tokens_(static_cast<double>(epoch.tokens.target) / batches_) {}

  [[nodiscard]] ClusterEpoch epoch(int hosts, bool split) const {
    const Node train = tree(hosts, split);
    const Node* sent = train.find(kCommunication);
    return {hosts, split, train.seconds, seconds_of(train, kCommunication),
            sent != nullptr ? sent->work.bytes / updates(hosts) : 0};
  }

  // The hosts divide the batches, and each makes every update.
  [[nodiscard]] Node tree(int hosts, bool split) const {
    const double batch_share = rounds(hosts) * processes_ / batches_;
    const double update_share =
        updates(hosts) / updates(processes_) * optimizer_share(hosts, split) / optimizer_share(processes_, was_split_);
    Node train{.name = "train", .seconds = train_.self_seconds() * batch_share};
    for (const Node& child : train_.children) {
      if (child.name == kCommunication || child.name == kWaitingForRanks) continue;
      add_scaled(child, child.name == "optimizer" ? update_share : batch_share, 0, train.child(child.name));
    }
    if (hosts > 1) train.children.push_back(communication(hosts, split));
    for (const Node& child : train.children) {
      train.seconds += child.seconds;
      train.work += child.work;
    }
    return train;
  }

 private:
  [[nodiscard]] double rounds(int hosts) const { return std::ceil(batches_ / hosts); }
  [[nodiscard]] double updates(int hosts) const { return std::ceil(rounds(hosts) / accumulated_); }
  [[nodiscard]] double batch_seconds(std::string_view path) const {
    return seconds_of(train_, path) * processes_ / batches_;
  }

  [[nodiscard]] double optimizer_share(int hosts, bool split) const {
    const double by_word = exchange_.generator + exchange_.tied_embedding;
    const double all = by_word + exchange_.decoder + exchange_.encoder;
    return split ? 1 - by_word / all * (hosts - 1) / hosts : 1;
  }

  // Each stage's all-reduce starts when its gradients are ready and the link is free. Training stands still for what is
  // left after the backward pass, and for all that a split model exchanges inside the passes.
  [[nodiscard]] Node communication(int hosts, bool split) const {
    const auto used = [&](double rows, double table) {
      return std::min(table, rows * std::pow(hosts * accumulated_, kHeapsExponent));
    };
    const double target_words = exchange_.tied_embedding + used(exchange_.target_rows, exchange_.target_table);
    const double decoder_seconds =
        batch_seconds("decoder.bwd") - batch_seconds("decoder.bwd.generator") - batch_seconds("decoder.bwd.criterion");
    double sent = 0;
    // Each tensor has an all-reduce of its own, and the ranks meet once more to hear of signals.
    const double tensors = std::max(exchange_.tensors - (split ? 3 : 0), 1);
    const double dense = exchange_.decoder + exchange_.encoder;
    double left = (tensors * all_reduce_delays(dense / tensors, hosts) + 2) * link_.delay_seconds;
    const auto stage = [&](double bytes, double then_computes) {
      const double further_pieces = std::floor(bytes / kAllReducePieceBytes);
      sent += all_reduce_bytes(bytes, hosts);
      left += all_reduce_bytes(bytes, hosts) / link_.bytes_per_second +
              further_pieces * 2 * message_delays(kAllReducePieceBytes) * link_.delay_seconds;
      left = std::max(left - then_computes, 0.0);
    };
    if (!split) stage(exchange_.generator, decoder_seconds);
    stage(exchange_.decoder + (split ? 0 : target_words), batch_seconds("encoder.bwd"));
    stage(exchange_.encoder + used(exchange_.source_rows, exchange_.source_table), 0);

    const double in_passes =
        split ? 2 * (hosts - 1) * batch_tokens_ * exchange_.output + all_reduce_bytes(exchange_.target_rows, hosts) : 0;
    // Of a batch's seven exchanges, each of which starts with a barrier, two have outputs and two have rows.
    const double delays = 7 + 3 + 2 * message_delays(batch_tokens_ * exchange_.output) +
                          2 * message_delays(exchange_.target_rows / hosts);
    const double in_passes_seconds = split ? in_passes / link_.bytes_per_second + delays * link_.delay_seconds : 0;
    return {.name = std::string(kCommunication),
            .seconds = updates(hosts) * left + rounds(hosts) * in_passes_seconds,
            .work = {.bytes = updates(hosts) * sent + rounds(hosts) * in_passes}};
  }

  const ExchangeSizes& exchange_;
  const Link& link_;
  const Node& train_;
  int processes_;
  bool was_split_;
  double batches_;
  double accumulated_;
  double batch_tokens_;
};

// Hosts pay while they reach more than half of the speed that their number promises.
std::string verdict(const std::vector<ClusterEpoch>& epochs, bool split) {
  int last_that_pays = 1;
  for (const ClusterEpoch& epoch : epochs) {
    if (epoch.split != split || epoch.hosts == 1) continue;
    const double speed = epochs[0].seconds / epoch.seconds;
    if (speed <= kLeastEfficiency * epoch.hosts) {
      const std::string finding = fmt::format("{} hosts are {:.2f} times as fast as one", epoch.hosts, speed);
      return last_that_pays == 1 ? "a second host does not pay: " + finding
                                 : fmt::format("hosts stop paying after {}: {}", last_that_pays, finding);
    }
    last_that_pays = epoch.hosts;
  }
  return fmt::format("every number of hosts up to {} pays", last_that_pays);
}

}  // namespace

Link ethernet_link(double gigabits, double delay_seconds) {
  constexpr double kPayloadShare = 1448.0 / 1538;  // TCP has so many bytes of what a frame takes on the wire.
  return {gigabits * 1e9 / 8 * kPayloadShare, delay_seconds};
}

Record predict_cluster(const Record& record, int epoch, int hosts, const Link& link) {
  const EpochProfile& source = record.epoch(epoch);
  if (!record.exchange || !(record.exchange->decoder > 0) || source.batches <= 0 || !(source.main().seconds > 0)) {
    throw Error(
        "{} lacks the sizes of the gradients. Make a record with nmt-train -profiler_steps 20 -profiler_output FILE",
        record.name);
  }
  if (hosts > source.batches)
    throw UsageError("-hosts {} are more than the {} batches that {} covers", hosts, source.batches, record.name);
  const ClusterModel model(record, source, *record.exchange, link);
  const bool split = record.option("split_generator") == true;
  Record result = record;
  result.version = version();
  result.hardware.processes = result.hosts = hosts;
  result.hardware.link = link;
  result.peak_memory_bytes = 0;
  result.memory.clear();
  result.curve.clear();
  result.validations.clear();

  EpochProfile predicted{.epoch = source.epoch,
                         .batches = source.batches,
                         .sentences = source.sentences,
                         .tokens = source.tokens,
                         .share = source.share,
                         .update_bytes = model.epoch(hosts, split).update_bytes};
  const double seconds = predicted.tree.seconds =
      predicted.tree.children.emplace_back(model.tree(hosts, split)).seconds;
  if (!(seconds <= profiler::kMaxReadSeconds)) throw Error("{} would take over 1e12 seconds on that link", record.name);
  Prediction prediction = source.prediction.value_or(Prediction{record.setting(), true});
  const double factor = kErrorFactor * std::max(prediction.high_seconds / source.main().seconds, 1.0);
  prediction.low_seconds = seconds / factor;
  prediction.high_seconds = seconds * factor;
  prediction.cluster.clear();
  if (starvation(record, source))
    prediction.warnings.emplace_back("Its record was starved of CPU, so the hosts seem slower than they are.");

  std::set<int> counts{hosts};
  for (int count = 1; count <= std::min<std::int64_t>(kMostListedHosts, source.batches); count *= 2)
    counts.insert(count);
  for (const int count : counts) {
    prediction.cluster.push_back(model.epoch(count, false));
    if (record.sampled_softmax() == 0) prediction.cluster.push_back(model.epoch(count, true));
  }
  predicted.prediction = std::move(prediction);
  result.epochs = {std::move(predicted)};
  return result;
}

std::string cluster_text(const Prediction& prediction) {
  const std::vector<ClusterEpoch>& epochs = prediction.cluster;
  if (epochs.empty()) return "";
  const bool can_split = std::ranges::any_of(epochs, &ClusterEpoch::split);
  std::vector<std::vector<std::string>> rows{{"hosts", "epoch in s", "communication", "MB an update"}};
  if (can_split) rows[0].insert(rows[0].end(), {"with the split", "communication", "MB an update"});
  for (const ClusterEpoch& epoch : epochs) {
    if (!epoch.split) rows.push_back({std::to_string(epoch.hosts)});
    rows.back().insert(rows.back().end(), {format_rounded(epoch.seconds),
                                           fmt::format("{:.0f}%", 100 * epoch.communication_seconds / epoch.seconds),
                                           format_megabytes(epoch.update_bytes)});
  }
  std::string text = "\n";
  for (const std::string& line : profiler::align_columns(rows)) text += line + '\n';
  text += fmt::format("With the whole model on each, {}.\n", verdict(epochs, false));
  return text + (can_split ? fmt::format("With -split_generator, {}.\n", verdict(epochs, true))
                           : "A sampled softmax cannot be split. For that, make the record with -sampled_softmax 0.\n");
}

}  // namespace nmt
