#include <algorithm>

#include "nmt/base/json.h"
#include "nmt/profile/record.h"
#include "profiler/line_format.h"

namespace nmt {
namespace {

using nlohmann::json;

// Each part's fields are listed once, for both writing and reading.
void fields(auto& at, profiler::Node& node) {
  at("name", node.name);
  at("seconds", node.seconds);
  at("calls", node.calls);
  at("thread_seconds", node.thread_seconds);
  at("min_seconds", node.min_seconds);
  at("max_seconds", node.max_seconds);
  at("operations", node.work.operations);
  at("bytes", node.work.bytes);
  at("children", node.children);
}

void fields(auto& at, RankSpread& spread) {
  at("path", spread.path);
  at("min_seconds", spread.min_seconds);
  at("mean_seconds", spread.mean_seconds);
  at("max_seconds", spread.max_seconds);
  at("max_rank", spread.max_rank);
}

void fields(auto& at, EpochProfile& epoch) {
  at("epoch", epoch.epoch);
  at("tree", epoch.tree.children);
  at("batches", epoch.batches);
  at("sentences", epoch.sentences);
  at("source_tokens", epoch.tokens.source);
  at("target_tokens", epoch.tokens.target);
  at("share", epoch.share);
  at("cpu_seconds", epoch.cpu_seconds);
  at("perplexity", epoch.perplexity);
  at("valid_perplexity", epoch.valid_perplexity);
  at("projection_error", epoch.projection_error);
  at("median_latency", epoch.median_latency);
  at("p95_latency", epoch.p95_latency);
  at("ranks", epoch.ranks);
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

void fields(auto& at, Hardware& hardware) {
  at("processor", hardware.processor);
  at("gpu", hardware.gpu);
  at("precision", hardware.precision);
  at("threads", hardware.threads);
  at("memory_bytes", hardware.memory_bytes);
  at("peak_flops", hardware.peak_flops);
  at("processes", hardware.processes);
}

void fields(auto& at, Record& record) {
  at("program", record.program);
  at("version", record.version);
  at("hardware", record.hardware);
  at("libraries", record.libraries);
  at("options", record.options);
  at("model", record.model);
  at("peak_memory_bytes", record.peak_memory_bytes);
  at("epochs", record.epochs);
  at("curve", record.curve);
  at("validations", record.validations);
}

struct FieldWriter {
  json object = json::object();

  template <typename T>
  void operator()(const char* key, T& field) {
    if constexpr (std::is_same_v<T, std::optional<double>>) {
      if (field) object[key] = *field;
    } else {
      object[key] = value_of(field);
    }
  }

  template <typename T>
  static json value_of(T& field) {
    if constexpr (std::is_constructible_v<json, T>) {
      return field;
    } else if constexpr (requires { field.begin(); }) {
      json items = json::array();
      for (auto& item : field) items.push_back(value_of(item));
      return items;
    } else {
      FieldWriter writer;
      fields(writer, field);
      return writer.object;
    }
  }
};

// A missing field keeps its default, and an unknown one is ignored, so either may be added without a new version.
struct FieldReader {
  const json& object;
  std::string place;  // "FILE, at /epochs/0"

  template <typename T>
  void operator()(const char* key, T& field) const {
    if (const auto found = object.find(key); found != object.end() && !found->is_null()) {
      read(*found, place + '/' + key, field);
    }
  }

  static void expect(bool holds, const std::string& place, std::string_view what) {
    if (!holds) throw Error("{}: expected {}", printable(place), what);
  }

  template <typename T>
  static void read(const json& value, const std::string& place, T& field) {
    if constexpr (std::is_same_v<T, std::optional<double>>) {
      read(value, place, field.emplace());
    } else if constexpr (std::is_arithmetic_v<T>) {
      const double limit = static_cast<double>(std::numeric_limits<T>::max()) / 4;
      expect(value.is_number() && value >= 0 && value.get<double>() <= limit, place, "a number, 0 or more");
      field = static_cast<T>(value.get<double>());
    } else if constexpr (std::is_same_v<T, std::string>) {
      expect(value.is_string(), place, "a text");
      field = printable(value.get<std::string>());
    } else if constexpr (requires { field.emplace_back(); } && !std::is_same_v<T, json>) {
      expect(value.is_array(), place, "a list");
      for (std::size_t i = 0; i < value.size(); ++i)
        read(value[i], place + '/' + std::to_string(i), field.emplace_back());
    } else {
      expect(value.is_object(), place, "an object");
      read_object(value, place, field);
    }
  }

  template <typename T>
  static void read_object(const json& value, const std::string& place, T& field) {
    if constexpr (std::is_same_v<T, json>) {
      field = value;
    } else if constexpr (requires { field.begin(); }) {
      for (const auto& [key, item] : value.items()) read(item, place + '/' + key, field[printable(key)]);
    } else {
      const FieldReader reader{value, place};
      fields(reader, field);
    }
  }
};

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

json to_json(const profiler::Node& node) {
  profiler::Node copy = node;
  return FieldWriter::value_of(copy);
}

json to_json(const Record& record) {
  Record copy = record;
  json object = FieldWriter::value_of(copy);
  object["format"] = "nmt-profile";
  object["format_version"] = kRecordVersion;
  return object;
}

Record parse_record(const std::string& text, const std::string& path) try {
  const json object = parse_json(text, path, 2 * profiler::kMaxReadDepth + 8);
  if (!object.is_object() || object.value("format", json()) != "nmt-profile") {
    throw Error("{} is JSON, but not a record from -profiler_output", path);
  }
  if (const json version = object.value("format_version", json()); version != kRecordVersion) {
    throw Error("{} has format version {}, but this release reads version {}. Upgrade nmt", path, dump_json(version),
                kRecordVersion);
  }
  Record record;
  FieldReader::read(object, path + ", at ", record);
  if (record.epochs.empty()) throw Error("{} holds no profile", path);
  for (std::size_t i = 0; i < record.epochs.size(); ++i) {
    const std::string place = fmt::format("{}, at /epochs/{}", path, i);
    check_tree(record.epochs[i].tree, place + "/tree");
    FieldReader::expect(record.epochs[i].share > 0 && record.epochs[i].share <= 1, place, "a share above 0, up to 1");
  }
  return record;
} catch (const json::exception& error) {
  const std::string_view what = error.what();
  // This leaves out the library's error code.
  throw Error("{}: {}", path, printable(what.substr(what.find(' ') + 1, 300)));
}

}  // namespace nmt
