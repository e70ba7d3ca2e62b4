#include "nmt/profile/json_fields.h"
#include "profiler/line_format.h"

// The list of a struct's fields is looked up in the struct's own namespace.
namespace nmt::profiler {

void fields(auto& at, Node& node) {
  at("name", node.name);
  at("seconds", node.seconds);
  at("calls", node.calls);
  at("thread_seconds", node.thread_seconds);
  at("min_seconds", node.min_seconds);
  at("max_seconds", node.max_seconds);
  at("operations", node.work.operations);
  at("bytes", node.work.bytes);
  at("steps", node.work.steps);
  at("weight_bytes", node.work.weight_bytes);
  at("children", node.children);
}

}  // namespace nmt::profiler

namespace nmt {

using nlohmann::json;

void fields(auto& at, RankSpread& spread) {
  at("path", spread.path);
  at("min_seconds", spread.min_seconds);
  at("mean_seconds", spread.mean_seconds);
  at("max_seconds", spread.max_seconds);
  at("max_rank", spread.max_rank);
}

void fields(auto& at, ExchangeSizes& exchange) {
  at("generator", exchange.generator);
  at("decoder", exchange.decoder);
  at("encoder", exchange.encoder);
  at("tied_embedding", exchange.tied_embedding);
  at("source_rows", exchange.source_rows);
  at("target_rows", exchange.target_rows);
  at("source_table", exchange.source_table);
  at("target_table", exchange.target_table);
  at("output", exchange.output);
  at("tensors", exchange.tensors);
}

void fields(auto& at, ClusterEpoch& epoch) {
  at("hosts", epoch.hosts);
  at("split", epoch.split);
  at("seconds", epoch.seconds);
  at("communication_seconds", epoch.communication_seconds);
  at("update_bytes", epoch.update_bytes);
}

void fields(auto& at, Prediction& prediction) {
  at("from", prediction.from);
  at("calibrated", prediction.calibrated);
  at("low_seconds", prediction.low_seconds);
  at("high_seconds", prediction.high_seconds);
  at("warnings", prediction.warnings);
  at("cluster", prediction.cluster);
}

void fields(auto& at, Activity& activity) {
  at("rank", activity.rank);
  at("seconds", activity.seconds);
  at("communication_seconds", activity.communication_seconds);
  at("exposed_seconds", activity.exposed_seconds);
  at("busy_seconds", activity.busy_seconds);
  at("kernel_seconds", activity.kernel_seconds);
  at("copy_seconds", activity.copy_seconds);
  at("set_seconds", activity.set_seconds);
  at("late_launch_seconds", activity.late_launch_seconds);
  at("pause_seconds", activity.pause_seconds);
  at("kernels", activity.kernels);
  at("streams", activity.streams);
}

void fields(auto& at, EpochProfile& epoch) {
  at("epoch", epoch.epoch);
  at("tree", epoch.tree.children);
  at("batches", epoch.batches);
  at("sentences", epoch.sentences);
  at("source_tokens", epoch.tokens.source);
  at("target_tokens", epoch.tokens.target);
  at("share", epoch.share);
  at("update_bytes", epoch.update_bytes);
  at("cpu_seconds", epoch.cpu_seconds);
  at("run_queue_seconds", epoch.run_queue_seconds);
  at("batch_spread", epoch.batch_spread);
  at("noise", epoch.noise);
  at("prediction", epoch.prediction);
  at("perplexity", epoch.perplexity);
  at("valid_perplexity", epoch.valid_perplexity);
  at("projection_error", epoch.projection_error);
  at("median_latency", epoch.median_latency);
  at("p95_latency", epoch.p95_latency);
  at("ranks", epoch.ranks);
  at("activities", epoch.activities);
  at("operators", epoch.operators);
}

void fields(auto& at, CurvePoint& point) {
  at("step", point.step);
  at("perplexity", point.perplexity);
  at("tokens_per_second", point.tokens_per_second);
}

void fields(auto& at, QualityPoint& point) {
  at("epoch", point.epoch);
  at("step", point.step);
  at("train_seconds", point.train_seconds);
  at("perplexity", point.perplexity);
  at("bleu", point.bleu);
  at("chrf", point.chrf);
}

void fields(auto& at, MemoryNode& node) {
  at("name", node.name);
  at("bytes", node.bytes);
  at("children", node.children);
}

void fields(auto& at, Record& record) {
  at("program", record.program);
  at("version", record.version);
  at("hardware", record.hardware);
  at("libraries", record.libraries);
  at("options", record.options);
  at("model", record.model);
  at("peak_memory_bytes", record.peak_memory_bytes);
  at("memory", record.memory);
  at("hosts", record.hosts);
  at("exchange", record.exchange);
  at("epochs", record.epochs);
  at("curve", record.curve);
  at("validations", record.validations);
}

namespace {

constexpr int kRecordVersion = 1;
constexpr std::size_t kMaxMemoryNodes = 256;

std::size_t count_nodes(const MemoryTree& tree) {
  std::size_t count = tree.size();
  for (const MemoryNode& node : tree) count += count_nodes(node.children);
  return count;
}

void check_tree(profiler::Node& tree, const std::string& place) {
  using namespace profiler;
  FieldReader::expect(!tree.children.empty(), place, "a tree");
  int nodes = 0;
  for_each_node(tree, [&](const Node& node, const std::string& /*path*/, int depth) {
    FieldReader::expect(++nodes <= kMaxReadNodes, place, fmt::format("at most {} nodes", kMaxReadNodes));
    FieldReader::expect(depth < kMaxReadDepth, place, fmt::format("at most {} levels", kMaxReadDepth));
    FieldReader::expect(!node.name.empty() && node.name.size() <= kMaxNameBytes, place,
                        fmt::format("names of 1 to {} bytes", kMaxNameBytes));
    FieldReader::expect(node.seconds <= kMaxReadSeconds, place, "seconds from 0 to 1e12");
  });
  for (const Node& node : tree.children) tree.seconds += node.seconds;
}

}  // namespace

json to_json(profiler::Node node) { return FieldWriter::value_of(node); }

json to_json(Record record) {
  json object = FieldWriter::value_of(record);
  object["format"] = "nmt-profile";
  object["format_version"] = kRecordVersion;
  return object;
}

json parse_format(const std::string& text, const std::string& path, std::string_view format, int version,
                  std::string_view what) try {
  json object = parse_json(text, path, 2 * profiler::kMaxReadDepth + 8);
  if (!object.is_object() || object.value("format", json()) != format)
    throw Error("{} is JSON, but not {}", path, what);
  if (const json found = object.value("format_version", json()); found != version) {
    throw Error("{} has format version {}, but this release reads version {}. Upgrade nmt", path, dump_json(found),
                version);
  }
  return object;
} catch (const json::exception& error) {
  const std::string_view message = error.what();
  // This leaves out the library's error code.
  throw Error("{}: {}", path, printable(message.substr(message.find(' ') + 1, 300)));
}

Record parse_record(const std::string& text, const std::string& path) {
  const json object = parse_format(text, path, "nmt-profile", kRecordVersion, "a record from -profiler_output");
  Record record;
  FieldReader::read(object, path + ", at ", record);
  if (record.epochs.empty() && record.curve.empty()) throw Error("{} holds no profile", path);
  for (std::size_t i = 0; i < record.epochs.size(); ++i) {
    const std::string place = fmt::format("{}, at /epochs/{}", path, i);
    check_tree(record.epochs[i].tree, place + "/tree");
    FieldReader::expect(record.epochs[i].share > 0 && record.epochs[i].share <= 1, place, "a share above 0, up to 1");
  }
  FieldReader::expect(count_nodes(record.memory) <= kMaxMemoryNodes, path + ", at /memory",
                      fmt::format("at most {} nodes", kMaxMemoryNodes));
  return record;
}

}  // namespace nmt
