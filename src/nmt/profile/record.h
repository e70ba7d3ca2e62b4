#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/io/byte_source.h"
#include "nmt/profile/memory_tree.h"
#include "profiler/tree.h"

namespace nmt {

// One node's seconds over the processes that trained together.
struct RankSpread {
  std::string path;
  double min_seconds = 0;
  double mean_seconds = 0;
  double max_seconds = 0;
  int max_rank = 0;
};

// A host's connection to the others, as MPI finds it.
struct Link {
  double bytes_per_second = 0;  // A rank sends at this rate while it receives as much.
  double delay_seconds = 0;     // A short message takes this long one way.
};

// What the ranks of this model and corpus have to exchange, in bytes, whether or not the run had several.
struct ExchangeSizes {
  double generator = 0;  // These three are the dense gradients that are ready after each stage of the backward pass.
  double decoder = 0;
  double encoder = 0;
  double tied_embedding = 0;  // It is ready with the decoder's, which leaves it out.
  double source_rows = 0;     // These two are the embeddings' rows that a batch uses.
  double target_rows = 0;
  double source_table = 0;  // These two are all the rows that have a sparse gradient.
  double target_table = 0;
  double output = 0;  // The decoder's output takes this much for each token.
  int tensors = 0;
};

// An epoch on so many hosts, as it is predicted.
struct ClusterEpoch {
  int hosts = 0;
  bool split = false;
  double seconds = 0;
  double communication_seconds = 0;
  double update_bytes = 0;
};

// Says what an epoch that never ran was worked out from, and between which times its main node should lie.
struct Prediction {
  std::string from;         // This is the setting of the run whose work was counted.
  bool calibrated = false;  // If the device was not measured, it is an estimate that no hardware has confirmed.
  double low_seconds = 0;
  double high_seconds = 0;
  std::vector<std::string> warnings;  // Each is a whole sentence.
  std::vector<ClusterEpoch> cluster;  // A prediction for several hosts has other numbers of them too.
};

// How one process of a trace spent its time. Without a device, only the rank and the first three times are known.
struct Activity {
  int rank = 0;
  double seconds = 0;  // On a device, the span runs from the start of its first work to the end of its last.
  double communication_seconds = 0;
  double exposed_seconds = 0;  // No computation overlaps this part of the communication.
  double busy_seconds = 0;     // At least one stream has work for this long.
  double kernel_seconds = 0;   // The kernels' and the next two times are sums over the streams.
  double copy_seconds = 0;
  double set_seconds = 0;
  double late_launch_seconds = 0;  // In this part of the idle time, the host had yet to launch the next work.
  double pause_seconds = 0;        // This part of that lies in gaps too long for a launch's overhead.
  std::int64_t kernels = 0;
  int streams = 0;

  [[nodiscard]] bool has_device() const { return streams > 0; }
  [[nodiscard]] double work_seconds() const { return kernel_seconds + copy_seconds + set_seconds; }
  [[nodiscard]] double idle_seconds() const { return std::max(0.0, seconds - busy_seconds); }
  [[nodiscard]] double overlap_seconds() const { return std::max(0.0, work_seconds() - busy_seconds); }
};

// One epoch's tree, or that of a translation or a trace. What its source does not give is zero or absent.
struct EpochProfile {
  int epoch = 0;
  profiler::Node tree;
  std::int64_t batches = 0;
  std::int64_t sentences = 0;
  TokenCounts tokens;
  double share = 1;         // A stopped or resumed run covers only this fraction of the epoch's tokens.
  double update_bytes = 0;  // Each of several ranks sends this much in the mean update.
  double cpu_seconds = 0;
  double run_queue_seconds = 0;        // The threads were ready to run for this long in all, but had no core.
  std::optional<double> batch_spread;  // This is the standard deviation of the batches' paces. See BatchTimes.
  std::optional<double> noise;         // The machine's unsteadiness could move the time by this fraction.
  std::optional<double> perplexity;
  std::optional<double> valid_perplexity;
  std::optional<double> projection_error;  // A projection is within plus or minus this fraction of its total.
  std::optional<Prediction> prediction;
  std::optional<double> median_latency;  // Latencies are in seconds.
  std::optional<double> p95_latency;
  std::vector<RankSpread> ranks;          // With several processes, `tree` is their mean and this is their spread.
  std::vector<Activity> activities;       // Only a trace has them, and it has one for each rank.
  std::vector<profiler::Node> operators;  // A trace's operators have their own time here, by name and largest first.

  [[nodiscard]] bool is_trace() const { return !activities.empty(); }
  [[nodiscard]] bool has_tree() const { return !tree.children.empty(); }
  // Returns the node that holds the work: `train`, or else a trace's first, or else the largest. Without a tree it is a
  // `train` of no time.
  [[nodiscard]] const profiler::Node& main() const;
  // Returns "measured", "projected", "predicted" or "estimated".
  [[nodiscard]] std::string_view basis() const;
};

// One of the log's iteration lines.
struct CurvePoint {
  std::int64_t step = 0;
  double perplexity = 0;
  double tokens_per_second = 0;
};

// A validation's result, and the training that it took to get there.
struct QualityPoint {
  int epoch = 0;
  std::int64_t step = 0;
  double train_seconds = 0;
  double perplexity = 0;
  std::optional<double> bleu;
  std::optional<double> chrf;
};

// Returns the words by which a report names a module's device, given its name or its back end's description: "GPU" for
// CUDA, and for OpenCL such as "OpenCL CPU", so that no processor passes for a GPU.
[[nodiscard]] std::string kind_of_device(std::string_view name);

struct Hardware {
  std::string processor;
  std::string gpu;  // A run on one of the host's own back ends leaves the device's name empty.
  std::string precision;
  int threads = 0;
  std::int64_t memory_bytes = 0;
  double peak_flops = 0;
  int processes = 1;  // The other fields describe one of them.
  double bytes_per_second = 0;
  double step_seconds = 0;   // A barrier or a launch takes this long.
  std::optional<Link> link;  // Several ranks measure their slowest link before they train.

  // Names the device, precision and threads, as far as they are known.
  [[nodiscard]] std::string setting() const;
};

// All that is known of a profiled run. docs/reference/formats.md describes its JSON.
struct Record {
  std::string name;  // The name is for display, and is not stored.
  std::string program;
  std::string version;
  Hardware hardware;
  std::map<std::string, std::string> libraries;
  nlohmann::json options = nlohmann::json::object();
  std::map<std::string, std::int64_t> model;  // The entries count the parameters and the vocabularies' words.
  std::int64_t peak_memory_bytes = 0;
  MemoryTree memory;
  int hosts = 1;
  std::optional<ExchangeSizes> exchange;
  std::vector<EpochProfile> epochs;
  std::vector<CurvePoint> curve;
  std::vector<QualityPoint> validations;

  // With 0, it returns the last whole epoch, or else the last. A trace answers to any number, and a log without profile
  // lines has only an epoch without a tree. Throws if there is no such epoch.
  [[nodiscard]] const EpochProfile& epoch(int number) const;
  // Returns an option's value, or null. Releases differ in how they store a list, so a list of one comes back as its
  // item, and any other as the text that the command line would give.
  [[nodiscard]] nlohmann::json option(const std::string& key) const;
  // Returns the size of a sampled softmax, or 0 if it was exact.
  [[nodiscard]] int sampled_softmax() const;
  [[nodiscard]] bool sparse_gradient() const { return option("sparse_gradient") == true; }
  // Whether nmt's flags can change the run. A pasted tree does not say, and is taken to be of nmt or OpenNMT.
  [[nodiscard]] bool has_our_flags() const {
    return program.empty() || program == "python" || program.starts_with("nmt-");
  }
  // Returns the median of the curve's source tokens a second.
  [[nodiscard]] std::optional<double> speed() const;
  // Names the hardware's setting, and any sampled softmax or sparse gradient.
  [[nodiscard]] std::string setting() const;
};

[[nodiscard]] nlohmann::json to_json(profiler::Node node);
[[nodiscard]] nlohmann::json to_json(Record record);
// Reads the text of a record or a log, up to a limit on its size.
[[nodiscard]] std::string read_profile_text(File file);
// This form stops early once `is_enough` holds of the text, whose last piece begins at `fresh`.
[[nodiscard]] std::string read_profile_text(ByteSource& source, const std::string& name,
                                            bool (*is_enough)(std::string_view text, std::size_t fresh));
// `path` names the source in errors.
[[nodiscard]] Record parse_record(const std::string& text, const std::string& path);

// Returns the fraction of their time in which the run's threads had work but no core, if it is enough to matter.
[[nodiscard]] std::optional<double> starvation(const Record& record, const EpochProfile& epoch);
// Does the same for threads that lost so many seconds in all, during that much wall time.
[[nodiscard]] std::optional<double> starvation(double seconds, double lost_seconds, int threads);

// Returns the decimals that a table needs for the epoch's seconds, since a trace may last only microseconds.
[[nodiscard]] int decimals_for(const EpochProfile& epoch);

// Says what an epoch covers, in a line above its table.
[[nodiscard]] std::string summary(const Record& record, const EpochProfile& epoch);

// Returns such a text as "0.96 Gbit/s and 0.05 ms".
[[nodiscard]] std::string describe(const Link& link);

// Replaces the text's control characters, so that a name from a file cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace nmt
