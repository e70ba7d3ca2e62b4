#include "nmt/programs/bench/bench_run.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "nmt/analysis/profile_reader.h"
#include "nmt/base/json.h"
#include "nmt/data/fingerprint.h"
#include "nmt/io/line_reader.h"
#include "nmt/io/output_stream.h"
#include "nmt/programs/bench/bench_table.h"
#include "nmt/programs/bench/child_process.h"
#include "nmt/programs/bench/synthetic_text.h"

namespace nmt {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string fingerprint_of(const std::string& path) {
  if (path.empty()) return {};
  Fingerprint fingerprint;
  File file = File::open(path);
  std::string piece(std::size_t{1} << 16U, '\0');
  while (const std::size_t count = file.read_some(piece.data(), piece.size()))
    fingerprint.add(std::as_bytes(std::span(piece).first(count)));
  fingerprint.end_array();
  return fingerprint.text();
}

Texts operator+(Texts first, const Texts& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The output folder. `runs` holds each repeat's record and log, and `scratch` lasts as long as this object.
class BenchFolder {
 public:
  explicit BenchFolder(const BenchOptions& options)
      : options_(options), root_(options.output), lock_(root_ / "lock", options.output) {
    check_same_work();
    fs::remove_all(scratch());
    fs::create_directories(scratch());
  }
  ~BenchFolder() {
    std::error_code ignored;
    fs::remove_all(scratch(), ignored);
  }
  BenchFolder(const BenchFolder&) = delete;
  BenchFolder& operator=(const BenchFolder&) = delete;

  [[nodiscard]] fs::path run_path(const BenchPoint& point, int repeat, std::string_view extension) const {
    return root_ / "runs" / fmt::format("{}.{}.{}", point.name(), repeat, extension);
  }

  // Returns the source's path and the target's.
  [[nodiscard]] std::pair<std::string, std::string> text_for(const BenchPoint& point) const {
    if (!options_.source.empty()) return {options_.source, options_.target};
    const std::string words = point.values.contains("vocab_size") ? point.value("vocab_size") : "50000";
    const std::string stem = root_ / ("synthetic-" + words);
    if (!fs::exists(stem + ".tgt"))
      write_synthetic_text(stem + ".src", stem + ".tgt", options_.synthetic_pairs, std::stoi(words));
    return {stem + ".src", stem + ".tgt"};
  }

  // The record gets its name only when the run is whole.
  void run(const BenchPoint& point, int repeat) const {
    const std::string record = scratch() / "record.json";
    const std::string log = run_path(point, repeat, "log");
    Texts flags = point.run_flags(options_.task) + Texts{"-profiler_output=" + record};
    if (!options_.base_config.empty()) flags.push_back("-config=" + options_.base_config);
    if (options_.task == BenchTask::translate) {
      run_sibling("nmt-translate", flags + translation_flags(point, log), log);
    } else {
      const Texts length = options_.steps > 0 ? Texts{fmt::format("-profiler_steps={}", options_.steps)}
                                              : Texts{"-end_epoch=1", "-overwrite", "-save_model", scratch() / "timed"};
      if (!chooses_preset(point)) flags.emplace_back("-preset=none");
      run_sibling("nmt-train", flags + corpus_flags(point) + length, log);
    }
    fs::rename(record, run_path(point, repeat, "json"));
  }

  void write_results(const std::vector<BenchResult>& results) const {
    for (const BenchResult& result : results) {
      if (result.runs.empty()) continue;
      write_file(root_ / (result.point.name() + ".json"), dump_json(to_json(result.median()), 1) + '\n');
    }
    const Grid table = bench_table(results, options_);
    write_file(root_ / "table.md", grid_markdown(table));
    write_file(root_ / "table.csv", grid_csv(table));
  }

 private:
  [[nodiscard]] fs::path scratch() const { return root_ / "runs/scratch"; }

  // A grid may grow between two starts, but what its points mean may not change.
  void check_same_work() const {
    const auto located = [](const std::string& path) { return path.empty() ? path : fs::canonical(path).string(); };
    const nlohmann::json work{{"task", options_.task},
                              {"base_config", contents_of(options_.base_config)},
                              {"src", located(options_.source)},
                              {"tgt", located(options_.target)},
                              {"model", located(options_.model)},
                              {"src_contents", fingerprint_of(options_.source)},
                              {"tgt_contents", fingerprint_of(options_.target)},
                              {"model_contents", fingerprint_of(options_.model)},
                              {"synthetic_pairs", options_.synthetic_pairs},
                              {"sentences", options_.sentences},
                              {"steps", options_.steps}};
    const fs::path path = root_ / "runs/work.json";
    const auto before = nlohmann::json::parse(contents_of(path), nullptr, false);
    for (const auto& [name, value] : work.items()) {
      if (before.is_object() && dump_json(before.value(name, value)) != dump_json(value))
        throw Error("-output {} holds runs with another -{}. Name a new folder", options_.output,
                    name.substr(0, name.find("_contents")));
    }
    fs::create_directories(path.parent_path());
    write_file(path, dump_json(work, 1) + '\n');
  }

  // A grid times the models that it names, with OpenNMT's defaults, unless it or its configuration asks for a preset.
  [[nodiscard]] bool chooses_preset(const BenchPoint& point) const {
    const std::string config = contents_of(options_.base_config);
    return point.values.contains("preset") || config.starts_with("preset") ||
           config.find("\npreset") != std::string::npos;
  }

  [[nodiscard]] Texts corpus_flags(const BenchPoint& point) const {
    const auto [source, target] = text_for(point);
    return point.model_flags() + Texts{"-train_src=" + source, "-train_tgt=" + target};
  }

  [[nodiscard]] Texts translation_flags(const BenchPoint& point, const std::string& log) const {
    std::string sentences;
    LineReader reader(text_for(point).first);
    for (auto line = reader.next(); line && reader.line_number() <= options_.sentences; line = reader.next())
      (sentences += *line) += '\n';
    write_file(scratch() / "source", sentences);
    const Texts flags{"-src", scratch() / "source", "-output", scratch() / "translation"};
    if (!options_.model.empty()) return flags + Texts{"-model=" + options_.model};

    const std::string prefix = scratch() / (point.value("network") + '_' + point.value("vocab_size"));
    const std::string model = prefix + "_checkpoint.safetensors";
    if (!fs::exists(model)) {
      run_sibling(
          "nmt-train",
          corpus_flags(point) + Texts{"-preset=none", "-max_steps=1", "-learning_rate=0", "-save_model=" + prefix},
          log);
    }
    // An untrained model seldom ends a sentence, so the cap stands in for a usual length.
    return flags + Texts{"-model=" + model, "-max_sent_length=24"};
  }

  const BenchOptions& options_;
  fs::path root_;
  LockedFile lock_;
};

// Each round goes over all points, so that a change in the machine's speed falls on them alike.
void run_rounds(const BenchFolder& folder, const BenchOptions& options, std::vector<BenchResult>& results, Log& log) {
  std::set<std::string> warm_devices;
  for (int repeat = 1; repeat <= options.repeats; ++repeat) {
    for (BenchResult& result : results) {
      const BenchPoint& point = result.point;
      const fs::path record = folder.run_path(point, repeat, "json");
      const bool runs = !fs::exists(record);
      if (runs && result.failed) continue;
      try {
        if (runs && options.warm_up && !warm_devices.contains(point.device().flags())) {
          log.info("Warming up on {}", point.name());
          folder.run(point, 0);
          warm_devices.insert(point.device().flags());
        }
        if (runs) log.info("Round {} of {}: {}", repeat, options.repeats, point.name());
        if (runs) folder.run(point, repeat);
        result.add(read_profile(record));
      } catch (const Error& error) {
        result.failed = true;
        log.warning("{} failed: {}", point.name(), error.what());
      }
    }
    folder.write_results(results);
  }
}

}  // namespace

void run_bench(const BenchOptions& options, const std::vector<BenchPoint>& points, Log& log) {
  if (options.dry_run) {
    std::string names;
    for (const BenchPoint& point : points) names += point.name() + '\n';
    return write_file("-", names);
  }
  for (const std::string& path : {options.source, options.target, options.model, options.base_config}) {
    if (path.empty() || can_read_twice(path)) continue;
    if (!fs::exists(path) && path != "-") (void)File::open(path);
    throw UsageError("{} is read by every run, so it must be a plain file", path);
  }
  std::error_code failure;
  fs::create_directories(options.output, failure);
  if (failure) throw Error("-output: cannot make the folder {}: {}", options.output, failure.message());

  const BenchFolder folder(options);
  std::vector<BenchResult> results;
  for (const BenchPoint& point : points) {
    (void)folder.text_for(point);
    results.push_back({point});
  }
  if (options.repeats == 0) return;
  run_rounds(folder, options, results, log);
  write_file("-", grid_text(bench_table(results, options)));
  if (const auto failed = std::ranges::count_if(results, &BenchResult::failed); failed > 0)
    throw Error("{} of {} points failed. Their logs are in {}/runs", failed, results.size(), options.output);
}

}  // namespace nmt
