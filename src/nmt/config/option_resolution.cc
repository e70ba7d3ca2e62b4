#include "nmt/config/option_resolution.h"

#include <filesystem>

#include "nmt/base/json.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"
#include "nmt/config/default_preset.h"
#include "nmt/config/option_checks.h"
#include "nmt/config/preset.h"
#include "nmt/config/stored_options.h"
#include "nmt/io/byte_source.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/io/torch_names.h"
#include "nmt/options/config_file.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/saved_run.h"
#include "nmt/run/training_state.h"

namespace nmt {
namespace {

void merge_torch_names(OptionTable& table) {
  for (const auto& [name, extension] : {std::pair{"data", ".nmt"},
                                        {"train_from", ".safetensors"},
                                        {"pre_word_vecs_enc", ".txt"},
                                        {"pre_word_vecs_dec", ".txt"}}) {
    const std::string named = to_text(table.find(name).value());
    const std::string found = resolve_torch_name(named, extension);
    if (found != named) table.give(name, {found}, {Source::derived, "the name " + named});
  }
}

void merge_demo(OptionTable& table) {
  const std::filesystem::path shared = installed_data_folder();
  table.needs({"train_src", "train_tgt", "train_tsv", "train_csv", "train_tmx", "train_dir", "data", "preset"}, false,
              "your own run, and not -demo");
  for (const std::string use : {"train", "valid"}) {
    if (table.find(use + "_src").is_given()) continue;
    table.give(use + "_src", {shared / "data/sample" / (use + ".en")}, {Source::demo, "-demo"});
    table.give(use + "_tgt", {shared / "data/sample" / (use + ".fr")}, {Source::demo, "-demo"});
  }
  read_config(shared / "configs/sample.yaml", table, Source::demo);
}

// The plan counts as given, so that the preset leaves its choices as they were.
void merge_plan(const std::string& path, OptionTable& table, TrainingJob& job) try {
  constexpr std::size_t kMaxPlanBytes = 10'000'000;
  job.follows_plan = true;
  nlohmann::json plan = parse_json(read_text(File::open(path), kMaxPlanBytes).value_or(""), path);
  for (const Option& option : table.options()) {
    const bool names_start = option.name == "train_from" || option.name == "update_vocab";
    if (option.inherited == Restart::never && !names_start) plan.erase(option.name);
  }
  plan.erase("save_model");
  table.merge(plan, {Source::plan, path});
} catch (const nlohmann::json::exception& error) {
  throw Error("{} is damaged: {}", path, error.what());
}

// -resume stands for -train_from and -continue, if the run has a checkpoint.
void merge_resume(const std::string& prefix, OptionTable& table, TrainingJob& job, Ranks& ranks) {
  Texts damaged;
  job.start = shared_newest_checkpoint(prefix, damaged, ranks, *job.root_files);
  if (!job.start) {
    const bool has_plan = std::filesystem::exists(plan_path(prefix));
    const std::string plan = job.root_files->exact(has_plan ? plan_path(prefix) : "");
    if (!plan.empty()) merge_plan(plan, table, job);
    return;
  }
  const std::string& path = job.start->path();
  for (const std::string& fault : damaged) table.warn(fault);
  table.merge({{"train_from", to_json(path)}, {"continue", true}}, {Source::derived, "-resume"});
  job.recovers = !path.ends_with(checkpoint_path("", kLatestSuffix));
  if (job.recovers) table.warn(fmt::format("-resume goes on from {}, the newest whole checkpoint", path));
}

// Holds what the reading of a pipe has to say, since the run cannot read that again.
struct WarningList final : LogSink {
  void write(const LogRecord& record) override {
    if (record.level >= LogLevel::warning) texts.emplace_back(record.text);
  }

  Texts texts;
};

CorpusSize measure_text(const TrainOptions& options, OptionTable& table, TrainingJob& job) {
  WarningList warnings;
  Log log(warnings);
  PairReader pairs(options.train, options.choice, log);
  // The tokens are not known yet, but in no language is their mean length near to this.
  constexpr std::size_t kMaxTokenBytes = 20;
  const int tokens = std::max({kMaxSubwordTokens, options.corpus.source.seq_length, options.corpus.target.seq_length});
  CorpusSize size = measure(pairs, kMaxTokenBytes * tokens, options.rules());
  job.piped_pairs = pairs.kept();
  for (const std::string& warning : job.piped_pairs ? warnings.texts : Texts()) table.warn(warning);
  return size;
}

// A monolingual line will be a pair like the others.
void add_monolingual(const TrainOptions& options, CorpusSize& size) {
  const double pair_characters = size.characters / static_cast<double>(size.pairs);
  for (const std::string& path : options.monolingual) {
    const std::int64_t lines = SentenceReader(path).count_lines();
    size.pairs += lines;
    size.characters += pair_characters * static_cast<double>(lines);
    size.file_pairs.push_back(static_cast<int>(lines));
  }
}

bool has_validation_set(const TrainOptions& options, const TrainingJob& job) {
  return job.data ? job.data->valid() != nullptr : !options.valid.empty();
}

// Only a new run takes a preset's choices. A resumed one has them in its checkpoint.
void merge_preset(const TrainOptions& options, OptionTable& table, TrainingJob& job) {
  if (options.preset == Preset::finetune && !job.start) throw UsageError("-preset finetune needs -train_from");
  const bool resumes = job.follows_plan || (job.start && continues_run(*job.start, options));
  if (options.preset == Preset::none || resumes || (!job.data && options.train.empty())) return;
  if (!job.data) check_corpus_files(options, table);
  check_file_lists(options, table);
  const CorpusSize size =
      job.data ? measure(job.data->train(), job.data->vocabularies()) : measure_text(options, table, job);
  if (size.pairs == 0)
    throw Error("{}: no pair has a sentence on both sides. They are empty or too long",
                job.data ? options.data : options.train.name());
  PresetCorpus corpus{size, has_validation_set(options, job)};
  add_monolingual(options, corpus);
  job.preset_lines =
      job.start ? apply_finetuning_preset(corpus, *job.start, options, table) : apply_preset(corpus, options, table);
}

// The sources' ranks decide every value. They are asked in this order only because one names the next.
void merge_sources(const TrainOptions& options, OptionTable& table, TrainingJob& job, Ranks& ranks) {
  merge_torch_names(table);
  if (options.demo) merge_demo(table);
  if (options.resume && !options.save_model.empty()) merge_resume(options.save_model, table, job, ranks);
  job.root_files->supply_inputs(table);
  if (!job.start && !options.train_from.empty()) job.start = std::make_shared<Checkpoint>(options.train_from);
  const Checkpoint* start = job.start.get();
  job.defaults_line = job.follows_plan
                          ? "Defaults: those of the run that goes on, from " + plan_path(options.save_model)
                          : choose_default_preset(start, options, table);
  if (start != nullptr) {
    // This choice of the preset comes first, since it decides what the checkpoint has to say.
    if (options.preset == Preset::finetune && !continues_run(*start, options) && options.data.empty())
      table.give("update_vocab", {"extend"}, {Source::preset, "-preset finetune"});
    merge_checkpoint(*start, options, table);
    job.root_files->supply_inputs(table);
  }
  if (!options.data.empty()) {
    job.data = std::make_shared<DataFile>(options.data);
    merge_data_file(*job.data, start, options, table);
  }
  merge_preset(options, table, job);
  if (!job.data)
    choose_for_subwords(options, start != nullptr && start->vocabularies().target_segmenter.subwords, table);
}

// Replaces -precision auto on the CPU, for this run alone. A run that continues keeps its precision, and one that
// stored `auto` was in fp32 or bf16. Every rank takes the choice of the first, since their probes could disagree.
void settle_precision(const TrainOptions& options, OptionTable& table, TrainingJob& job, Ranks& ranks) {
  const bool continues = job.start && continues_run(*job.start, options);
  if (continues && options.device.precision == kernels::Precision::automatic && options.device.traits().uses_threads) {
    if (const std::string kept = continued_precision(*job.start, options); kept != "auto")
      table.adapt("precision", {kept}, job.start->path());
  }
  DeviceOptions device = options.device;
  const bool chose =
      choose_training_precision(device, continues ? std::nullopt : std::optional(options.model.rnn_size));
  const kernels::Precision first = ranks.all_gather_values(chose ? device.precision : kernels::Precision::automatic)[0];
  if (!chose) return;
  if (first != kernels::Precision::automatic && !lacks_int8(device.gemm)) device.precision = first;
  table.adapt("precision", {nmt::name_of(device.precision)}, "-precision auto");
  job.chose_precision = true;
}

void settle_sparse_gradient(const TrainOptions& options, OptionTable& table) {
  const DeviceTraits& device = options.device.traits();
  if (!options.sparse_gradient || device.sparse_gradient) return;
  table.warn(fmt::format("-sparse_gradient has no effect on {}, which computes the dense gradient", device.name));
  table.adapt("sparse_gradient", {"false"}, device.name);
}

}  // namespace

std::shared_ptr<const Checkpoint> shared_newest_checkpoint(const std::string& prefix, Texts& warnings,
                                                           const Ranks& ranks, RootFiles& files) {
  std::shared_ptr<const Checkpoint> newest = ranks.is_root() ? newest_checkpoint(prefix, warnings) : nullptr;
  const std::string path = files.exact(newest ? newest->path() : "");
  return newest || path.empty() ? newest : std::make_shared<Checkpoint>(path);
}

TrainingJob resolve_options(TrainOptions& options, OptionTable& table, Ranks& ranks) {
  TrainingJob job;
  options.batches.ranks = ranks.size();
  job.root_files = std::make_shared<RootFiles>(ranks);
  merge_sources(options, table, job, ranks);
  job.origin = options.train_from;
  if (job.start && continues_run(*job.start, options)) {
    options.choice.rules = TrainingState::from_json(job.start->training(), job.start->path()).reading_rules;
    job.origin = to_text(stored_texts(job.start->options().value("origin", nlohmann::json(""))));
  }
  const bool has_set = has_validation_set(options, job);
  // A file from -save_config has the preset's number, which validation files that are added later make needless.
  if (has_set && !options.continues && table.find("hold_out").origin.source == Source::config_file)
    table.give("hold_out", {"0"}, {Source::derived, "the validation files"});
  if (!options.continues && options.hold_out > 0) table.needs({"hold_out"}, !has_set, "a run without validation files");
  check_options(options, table, has_set || options.hold_out > 0);
  place_rank(options.parallel, ranks, options.device);
  check_device(options.device);
  if (!options.dry_run) settle_fallback(options.device, table);
  settle_precision(options, table, job, ranks);
  settle_sparse_gradient(options, table);

  job.options = options;
  job.warnings = table.warnings();
  job.stored_options = table.to_json();
  job.stored_options["learning_rate"] = options.initial_learning_rate();
  if (!job.origin.empty()) job.stored_options["origin"] = to_json(job.origin);
  job.updates_vocabularies =
      job.start && !continues_run(*job.start, options) && options.update_vocab != VocabularyUpdate::none;
  if (job.start && !options.continues && job.start->members() > options.ensemble)
    job.warnings.push_back(fmt::format("{} has {} members, of which -ensemble {} takes the first", job.start->path(),
                                       job.start->members(), options.ensemble));
  if (!ranks.is_root()) {
    // The other ranks profile as rank 0 does, but write nothing.
    job.options.profiler = {.logs = options.profiler.enabled()};
    job.options.save_vocab.clear();
  }
  return job;
}

}  // namespace nmt
