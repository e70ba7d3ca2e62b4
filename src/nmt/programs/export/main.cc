#include <filesystem>
#include <utility>

#include "nmt/checkpoint/averaging.h"
#include "nmt/device/device.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/programs/export/inspection.h"
#include "nmt/programs/export/onnx_folder.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/search/shortlist_collection.h"
#include "nmt/translate/model_names.h"

namespace nmt {
namespace {

enum class ExportFormat : std::uint8_t { safetensors, onnx };

struct ExportOptions {
  Texts models;
  ExportFormat format = ExportFormat::safetensors;
  std::string output;
  bool overwrite = false;
  StoredType precision = StoredType::fp32;
  ShortlistOptions shortlist;
  int threads = 0;
  bool describes = false;
  std::string output_dir;
  LogOptions logging;

  [[nodiscard]] bool writes_onnx() const { return format == ExportFormat::onnx; }
  [[nodiscard]] bool inspects() const { return describes || !output_dir.empty(); }
};

void declare(OptionTable& table, ExportOptions& options) {
  table.section("Options");
  table.add_paths("model", options.models,
                  "The checkpoint, or several of one architecture to average. Required. A run's prefix finds its best "
                  "checkpoint, or else its latest.");
  table.add_choice(
      "format", options.format, {"safetensors", "onnx"},
      "safetensors is for nmt. onnx is a folder with the model and a script, which translate without nmt.");
  table
      .add_path("output", options.output,
                "The file or the folder to write. For one model, the default is its name with _release or _onnx added.")
      .writes({{.format = Output::Format::model}});
  table.add("overwrite", options.overwrite, "Replace a model that is already at -output.");
  table.add_choice("precision", options.precision, {"fp32", "bf16", "int8"},
                   "How weights are stored. bf16 halves the file, and int8 quarters it.");
  table.section("Inspection");
  table.add("describe", options.describes, "Print what each model holds. Without -output, no model is written.");
  table
      .add_path_prefix("output_dir", options.output_dir,
                       "Write one model's word vectors into this folder, as src_embeddings.txt and tgt_embeddings.txt. "
                       "Without -output, no model is written.")
      .writes({{"/src_embeddings.txt"}, {"/tgt_embeddings.txt"}});
  table.section("Shortlist");
  table.add_path("shortlist_src", options.shortlist.source,
                 "Sources from which to collect a shortlist for nmt-translate -shortlist, usually those of training.");
  table.add_path("shortlist_tgt", options.shortlist.target, "Their translations.");
  table.add("shortlist_frequent", options.shortlist.frequent, {0, kMaxVocabulary},
            "The most frequent target tokens, which every sentence may use.");
  table.add("shortlist_translations", options.shortlist.translations, {1, 10000},
            "Further target tokens that each source token adds.");
  table.add("threads", options.threads, {0, kMaxThreads}, "Threads that collect it. 0 chooses as nmt-train does.");
  declare(table, options.logging);
  table.unsupported("models output_model force gpuid fallback_to_cpu fp16 no_nccl");
}

// OpenNMT's scripts go on from the .t7 name that they gave, so a default output follows that name.
void resolve_paths(ExportOptions& options) {
  const bool names_output = options.output.empty() && options.models.size() == 1 && !options.inspects();
  for (std::string& model : options.models) {
    const std::string given = std::exchange(model, find_model(model));
    std::filesystem::path named = given.ends_with(".t7") ? given : model;
    if (names_output)
      options.output = named.replace_extension().string() + (options.writes_onnx() ? "_onnx" : "_release.safetensors");
  }
}

void check_onnx_options(const ExportOptions& options) {
  if (options.precision != StoredType::fp32 || !options.shortlist.source.empty())
    throw UsageError("-format onnx is in fp32 and has no shortlist, so it takes neither -precision nor -shortlist_src");
  if (options.output == "-" || std::filesystem::is_regular_file(options.output))
    throw UsageError("-output {} must be a folder, for -format onnx", options.output);
  for (const Output& file : options.overwrite ? std::vector<Output>() : onnx_outputs()) {
    if (std::filesystem::exists(options.output + file.suffix))
      throw UsageError("-output would overwrite {}. Name another folder, or add -overwrite",
                       options.output + file.suffix);
  }
}

void check_options(const ExportOptions& options, const OptionTable& table) {
  if (options.models.empty()) throw UsageError("-model is required");
  if (options.output.empty() && !options.inspects()) throw UsageError("-output is required");
  table.needs({"precision", "shortlist_src"}, !options.output.empty(), "-output");
  table.needs({"output_dir"}, options.models.size() == 1, "one -model");
  if (options.shortlist.source.empty() != options.shortlist.target.empty())
    throw UsageError("-shortlist_src and -shortlist_tgt need each other");
  if (options.shortlist.source == "-" && options.shortlist.target == "-")
    throw UsageError("-shortlist_src and -shortlist_tgt cannot both be standard input");
  table.needs({"shortlist_frequent", "shortlist_translations", "threads"}, !options.shortlist.source.empty(),
              "-shortlist_src");
  if (options.output.empty()) return;
  if (options.writes_onnx()) return check_onnx_options(options);
  if (!can_replace(options.output)) throw UsageError("-output must be a regular file, and {} is not", options.output);
  check_writable("-output", options.output);
}

void run_export(const ExportOptions& options, Log& log) {
  for (const std::string& path : options.models) log.info("Reading {}", path);
  for (const std::string& path : options.inspects() ? options.models : Texts()) {
    const Checkpoint checkpoint(path);
    if (options.describes) write_file("-", describe_checkpoint(checkpoint));
    if (!options.output_dir.empty()) write_embeddings(checkpoint, options.output_dir);
  }
  if (options.output.empty()) return;
  const MeanModel mean(options.models);
  if (options.writes_onnx()) {
    const NewFolders folders("-output", options.output + "/model.json");
    return write_onnx_folder(mean, options.output, log);
  }
  if (options.shortlist.source.empty()) return mean.write(options.output, options.precision, mean.shortlist(), log);
  // Only the order of the attention's totals matters, so the fastest precision serves.
  DeviceOptions device{.precision = kernels::Precision::int8, .threads = options.threads};
  const std::unique_ptr<kernels::Backend> backend = open_backend(device, log);
  mean.write(options.output, options.precision, collect_shortlist(*mean.load(*backend), options.shortlist, log), log);
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Write a run's best model for shipping, at a quarter of its size.
nmt-export -model en-de -precision int8 -output small.safetensors
# Write it for ONNX Runtime, with a script that translates without nmt.
nmt-export -model en-de -format onnx -output en-de-onnx
# Say what a file holds.
nmt-export -model small.safetensors -describe)";
  constexpr Program kProgram{"nmt-export", "-model CHECKPOINT... [-output FILE] [options]",
                             "Writes a weights-only model for shipping, from one checkpoint or the mean of several.",
                             kExamples};
  ExportOptions options;
  OptionTable table;
  declare(table, options);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    resolve_paths(options);
    if (options.writes_onnx()) table.set_outputs("output", onnx_outputs());
    check_paths(invocation, table);
    save_config(invocation, table);
    check_options(options, table);
    const NewFolders folders("-output_dir",
                             options.output_dir.empty() ? "" : options.output_dir + "/src_embeddings.txt");
    ProgramLog sink(stderr, options.logging);
    Log log(sink);
    log.warnings(table.warnings());
    run_export(options, log);
  });
}
