#include "nmt/base/output_checks.h"
#include "nmt/checkpoint/averaging.h"
#include "nmt/device/device.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/translate/shortlist_collection.h"

namespace nmt {
namespace {

struct ExportOptions {
  Texts models;
  std::string output;
  StoredType precision = StoredType::fp32;
  ShortlistOptions shortlist;
  int threads = 0;
};

void declare(OptionTable& table, ExportOptions& options) {
  table.section("Options");
  table.add_paths("model", options.models, "The checkpoint, or several of one architecture to average. Required.");
  table.add_path("output", options.output, "The file to write. Required.").writes();
  table.add_choice("precision", options.precision, {"fp32", "bf16", "int8"},
                   "How weights are stored. bf16 halves the file, and int8 quarters it.");
  table.section("Shortlist");
  table.add_path("shortlist_src", options.shortlist.source,
                 "Sources from which to collect a shortlist for nmt-translate -shortlist, usually those of training.");
  table.add_path("shortlist_tgt", options.shortlist.target, "Their translations.");
  table.add("shortlist_frequent", options.shortlist.frequent, {0, kMaxVocabulary},
            "The most frequent target tokens, which every sentence may use.");
  table.add("shortlist_translations", options.shortlist.translations, {1, 10000},
            "Further target tokens that each source token adds.");
  table.add("threads", options.threads, {0, kMaxThreads}, "Threads that collect it. 0 chooses as nmt-train does.");
}

void check_options(const ExportOptions& options, OptionTable& table) {
  if (options.models.empty()) throw UsageError("-model is required");
  if (options.output.empty()) throw UsageError("-output is required");
  if (options.shortlist.source.empty() != options.shortlist.target.empty())
    throw UsageError("-shortlist_src and -shortlist_tgt need each other");
  if (options.shortlist.source == "-" && options.shortlist.target == "-")
    throw UsageError("-shortlist_src and -shortlist_tgt cannot both be standard input");
  table.warn_unless({"shortlist_frequent", "shortlist_translations", "threads"}, !options.shortlist.source.empty(),
                    "-shortlist_src");
  if (!can_replace(options.output)) throw UsageError("-output must be a regular file, and {} is not", options.output);
  check_writable("-output", options.output);
}

void run_export(const ExportOptions& options, Log& log) {
  const MeanModel mean(options.models);
  if (options.shortlist.source.empty()) return mean.write(options.output, options.precision, mean.shortlist());
  // Only the order of the attention's totals matters, so the fastest precision serves.
  DeviceOptions device{.precision = kernels::Precision::int8, .threads = options.threads};
  const std::unique_ptr<kernels::Backend> backend = open_backend(device, log);
  mean.write(options.output, options.precision, collect_shortlist(*mean.load(*backend), options.shortlist, log));
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-export", "-model CHECKPOINT... -output FILE [options]",
                             "Writes a weights-only model for shipping, from one checkpoint or the mean of several."};
  ExportOptions options;
  OptionTable table;
  declare(table, options);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_paths(invocation, table);
    save_config(invocation, table);
    check_options(options, table);
    ProgramLog sink(stderr);
    Log log(sink);
    log.warnings(table.warnings());
    run_export(options, log);
  });
}
