#include "nmt/programs/bench/bench_options.h"

#include <algorithm>
#include <map>

#include "nmt/base/errors.h"
#include "nmt/device/device.h"
#include "nmt/device/thread_count.h"
#include "nmt/text/vocabulary.h"

namespace nmt {
namespace {

bool is_network(std::string_view text) {
  return std::ranges::count(text, 'x') == 1 && text.front() != 'x' && text.back() != 'x' &&
         text.find_first_not_of("0123456789x") == std::string_view::npos;
}

bool is_sweep(std::string_view text) {
  const std::size_t equals = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_");
  return equals > 0 && equals != std::string_view::npos && text[equals] == '=' && !text.ends_with('=') &&
         !text.ends_with(',') && text.find("=,") != equals && text.find(",,") == std::string_view::npos;
}

// nmt-bench gives these to the program itself, from its own options or as it needs them.
void check_swept_flag(const std::string& flag, const OptionTable& table) {
  static const std::map<std::string, std::string> own_names{{"max_batch_size", "batch_size"},
                                                            {"train_src", "src"},
                                                            {"train_tgt", "tgt"},
                                                            {"config", "base_config"},
                                                            {"profiler_steps", "steps"}};
  const std::string own = own_names.contains(flag) ? own_names.at(flag) : flag;
  if (table.has(own) || flag.starts_with("profiler") || flag == "save_model" || flag == "end_epoch" ||
      flag == "advise") {
    throw UsageError("-sweep cannot take {}, which nmt-bench sets itself{}", flag,
                     table.has(own) ? ". Use -" + own : "");
  }
  table.needs({"network"}, flag != "layers" && flag != "rnn_size", "a -sweep without " + flag);
  table.needs({"vocab_size"}, flag != "src_vocab_size" && flag != "tgt_vocab_size", "a -sweep without " + flag);
}

}  // namespace

void declare(OptionTable& table, BenchOptions& options) {
  table.section("Work");
  table.add_choice("task", options.task, {"train", "translate"}, "The program to time.");
  table.add_path("output", options.output,
                 "The folder for the records and the table. A second run goes on in it. Required.");
  table.add_path("base_config", options.base_config, "A configuration with that program's other options.");
  table.add_path("src", options.source, "Source sentences. Without them the text is synthetic.");
  table.add_path("tgt", options.target, "The translations of -src.");
  table.add("synthetic_pairs", options.synthetic_pairs, {1}, "The size of the synthetic text.");
  table.add_path("model", options.model,
                 "For translate: the model. By default each network is made, and left untrained.");
  table.add("sentences", options.sentences, {1}, "For translate: how many of the source sentences to take.");
  table.add("steps", options.steps, {0}, "For train: batches to project each epoch from. 0 times whole epochs.");
  table.add("repeats", options.repeats, {0, 1000}, "Rounds over the whole grid. 0 only writes the synthetic text.");
  table.add("warm_up", options.warm_up, "Run each device's first point once before any is timed.");
  table.add("dry_run", options.dry_run, "List the points, and run nothing.");

  table.section("Grid");
  table.add_list("network", options.network, "sizes such as 2x500", is_network, "Layers and units.");
  table.add("vocab_size", options.vocab_size, {1, kMaxVocabulary - kSpecialCount},
            "Most words on each side. Synthetic text has exactly so many, or by default 50,000.");
  table.add("sampled_softmax", options.sampled_softmax, {0}, "For train: words to sample. 0 is the exact softmax.");
  table.add("gpuid", options.gpuid, {0}, "Devices. 0 is the CPU.");
  table.add_choices("cudnn", options.cudnn, {"none", "RNN"}, "For the points on a GPU.");
  table.add_choices("precision", options.precision, {"auto", "fp32", "bf16", "tf32", "int8"},
                    "The CPU leaves tf32 out, and a GPU int8.");
  table.add_choices("gemm", options.gemm, {kernels::kGemmLibraryNames.begin(), kernels::kGemmLibraryNames.end()},
                    "For the points on the CPU.");
  table.add_paths("blas_library", options.blas_library, "For the points with -gemm blas.");
  table.add("threads", options.threads, {0, kMaxThreads}, "For the points on the CPU.");
  table.add("batch_size", options.batch_size, {1}, "Most sentences in a batch.");
  table.add_list("sweep", options.sweep, "flags with their values, such as optim=sgd,adam", is_sweep,
                 "Any other flags of the program that is timed, each of which becomes an axis.");
}

void check_options(const BenchOptions& options, const OptionTable& table) {
  if (options.output.empty() && !options.dry_run) throw UsageError("-output is required");
  if (options.steps == 1 || options.steps == 2) throw UsageError("-steps takes 0, or 3 or more, not {}", options.steps);
  table.needs({"steps", "sampled_softmax"}, options.task == BenchTask::train, "-task train");
  table.needs({"model", "sentences"}, options.task == BenchTask::translate, "-task translate");
  table.needs({"network", "vocab_size", "tgt"}, options.model.empty(), "a model that is made for it, and not -model");
  table.needs({"model", "tgt"}, !options.source.empty(), "-src");
  table.needs({"src"}, !options.target.empty() || !options.model.empty(), "-tgt");
  table.needs({"synthetic_pairs"}, options.source.empty(), "synthetic text, and not -src");
  table.needs({"blas_library"}, std::ranges::count(options.gemm, "blas") > 0, "-gemm blas");
  for (const std::string& item : options.sweep) check_swept_flag(item.substr(0, item.find('=')), table);
  table.needs({"cudnn"}, !options.gpuid.empty(), "-gpuid");
}

}  // namespace nmt
