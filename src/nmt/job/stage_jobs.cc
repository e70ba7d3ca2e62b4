#include "nmt/job/stage_jobs.h"

#include <limits>

#include "nmt/base/strings.h"
#include "nmt/config/stored_options.h"
#include "nmt/io/output_checks.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/saved_run.h"

namespace nmt {
namespace {

std::string other_side(std::string name) {
  const std::size_t source = name.find("src");
  const std::size_t target = name.find("tgt");
  if (source != std::string::npos) return name.replace(source, 3, "tgt");
  return target != std::string::npos ? name.replace(target, 3, "src") : name;
}

nlohmann::json reverse_flags(const TrainingJob& job, const OptionTable& table) {
  const TrainOptions& options = job.options;
  nlohmann::json flags;
  for (const Option& option : table.options()) {
    const bool is_shared =
        option.describes_corpus || option.section == "Languages" ||
        (option.is_per_process && option.inherited == Restart::never) ||
        is_listed(option.name, " seed report_every time_limit text_rules precision split_generator ");
    if (is_shared && !option.name.starts_with("mono_") && job.stored_options.contains(option.name))
      flags[other_side(option.name)] = job.stored_options[option.name];
  }
  if (options.train.folder.empty()) {
    flags.erase("src_suffix");
    flags.erase("tgt_suffix");
  }
  const auto has_columns = [](const CorpusFiles& files) { return !files.tsv.empty() || !files.csv.empty(); };
  if (has_columns(options.train) || has_columns(options.valid)) {
    const Columns columns = options.choice.columns.empty() ? Columns{"1", "2"} : options.choice.columns;
    flags["tsv_columns"] = Columns{columns[1], columns[0]};
  }
  flags.update({{"preset", options.preset == Preset::best ? "best" : "fast"},
                {"word_list", options.word_list},
                {"ensemble", 1},
                {"save_model", to_json(reverse_prefix(options.save_model))},
                {"resume", true}});
  return flags;
}

// A fine-tuned ensemble's later members start where its first did, even if that has been resumed since.
void start_as_first_member(const TrainingJob& job, int member, TrainingJob& own) {
  if (job.origin.empty()) return;
  own.options.train_from = job.root_files->exact(job.origin);
  own.start = std::make_shared<Checkpoint>(own.options.train_from);
  own.start_member = member % own.start->members();
  own.updates_vocabularies = own.options.update_vocab != VocabularyUpdate::none;
}

// Lists the files of the further stages that a run with these stored options has.
std::vector<std::filesystem::path> stage_files(const std::string& prefix, const nlohmann::json& options) {
  const nlohmann::json members = options.value("ensemble", nlohmann::json());
  const std::size_t texts = options.value("mono_tgt", nlohmann::json()).size();
  Texts prefixes;
  Texts others;
  for (int member = 1; members > member && member < kMaxMembers; ++member)
    prefixes.push_back(member_prefix(prefix, member));
  if (texts > 0) prefixes.push_back(reverse_prefix(prefix));
  if (texts > 0) others.push_back(plan_path(prefix));
  for (std::size_t i = 0; i < texts; ++i)
    others.insert(others.end(), {synthetic_path(prefix, i, 0), synthetic_path(prefix, i, 1)});
  std::vector<std::filesystem::path> files;
  for (const std::string& stage : prefixes) std::ranges::copy(checkpoints_of(stage), std::back_inserter(files));
  std::ranges::copy_if(others, std::back_inserter(files),
                       [](const std::string& path) { return std::filesystem::exists(path); });
  return files;
}

// Only the run's own options tell that files with such names are its stages, and not the user's other runs.
nlohmann::json replaced_options(const std::string& prefix) try {
  return Checkpoint(checkpoint_path(prefix, kLatestSuffix)).options();
} catch (const Error&) {
  return nlohmann::json::object();
}

}  // namespace

TrainingJob reverse_job(const TrainingJob& job, Ranks& ranks) {
  TrainOptions options;
  OptionTable table;
  declare(table, options);
  table.merge(reverse_flags(job, table), {Source::command_line, "the reverse model"});
  TrainingJob reverse = resolve_options(options, table, ranks);
  reverse.age = job.age;
  // MBR would take many times as long over a large text.
  if (reverse.options.tune_search == SearchTuning::mbr) reverse.options.tune_search = SearchTuning::length;
  return reverse;
}

TrainingJob member_job(const TrainingJob& job, int member, const Ranks& ranks) {
  TrainingJob own{.age = job.age,
                  .options = job.options,
                  .stored_options = job.stored_options,
                  .origin = job.origin,
                  .root_files = job.root_files};
  TrainOptions& options = own.options;
  options.seed = static_cast<int>((std::int64_t{options.seed} + member) % std::numeric_limits<int>::max());
  options.save_model = member_prefix(options.save_model, member);
  options.profiler = {};
  own.stored_options.update({{"seed", options.seed},
                             {"save_model", to_json(options.save_model)},
                             {"ensemble", 1},
                             {"profiler", false},
                             {"profiler_output", ""}});

  Texts damaged;
  own.start = shared_newest_checkpoint(options.save_model, damaged, ranks, *job.root_files);
  own.recovers = own.start && !own.start->path().ends_with(checkpoint_path("", kLatestSuffix));
  options.train_from = own.start ? own.start->path() : "";
  options.continues = options.resume = own.start != nullptr;
  if (!own.start) start_as_first_member(job, member, own);
  return own;
}

std::vector<std::filesystem::path> stale_stage_files(const TrainingJob& job) {
  const TrainOptions& options = job.options;
  if (job.follows_plan || (job.start && continues_run(*job.start, options))) return {};
  std::vector<std::filesystem::path> files = stage_files(options.save_model, job.stored_options);
  if (!files.empty() && !options.overwrite) {
    throw Error(
        "-save_model {} has files of another run, such as {}. Add -overwrite to replace them, or -resume if that "
        "run was stopped",
        options.save_model, files[0].filename().string());
  }
  if (options.overwrite)
    std::ranges::copy(stage_files(options.save_model, replaced_options(options.save_model)), std::back_inserter(files));
  std::erase_if(files, [&](const std::filesystem::path& path) { return same_file(path, options.train_from); });
  return files;
}

}  // namespace nmt
