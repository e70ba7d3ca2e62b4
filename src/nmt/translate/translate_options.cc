#include "nmt/translate/translate_options.h"

#include <filesystem>

#include "nmt/errors.h"
#include "nmt/options/option_table.h"

namespace nmt {

void declare(OptionTable& table, TranslateOptions& options) {
  table.section("Files");
  table.add("model", options.model, "The checkpoint. Required.");
  table.add("src", options.source, "Sentences to translate, tokenised as in training. - is standard input.");
  table.add("tgt", options.target, "Reference translations to score.");
  table.add("output", options.output, "Where to write one line for each input line. - is standard output.");
  table.add_choice("output_format", options.output_format, {"text", "jsonl"},
                   "text is the translation alone. jsonl is a JSON object with the scores too.");

  table.section("Search");
  table.add("beam_size", options.search.beam_size, {1, 1000}, "Hypotheses kept for each sentence. 1 is greedy.");
  table.add("batch_size", options.batch_size, {1, 10000}, "Most sentences translated at once.");
  table.add("max_sent_length", options.search.max_sent_length, {1, 10000}, "Most words in a translation.");
  declare(table, options.profiler);
  table.lack(
      "n_best replace_unk* phrase_table length_norm coverage_norm eos_norm max_num_unks pre_filter_factor "
      "save_attention target_subdict time dump_input_encoding lm_model lm_weight lexical_constraints "
      "placeholder_constraints save_beam_to detokenize_output");
}

void check_options(const TranslateOptions& options) {
  if (options.model.empty()) throw UsageError("-model is required");
  if (options.source == "-" && options.target == "-") throw UsageError("-src and -tgt cannot both be standard input");

  check_outputs(options.profiler, {options.model, options.source, options.target, options.output});
  std::error_code unknown;
  if (options.output == "-" || !std::filesystem::is_regular_file(options.output, unknown)) return;
  for (const auto& [flag, path] :
       {std::pair("-model", options.model), {"-src", options.source}, {"-tgt", options.target}}) {
    if (std::filesystem::equivalent(options.output, path == "-" ? "/dev/stdin" : path, unknown)) {
      throw UsageError("-output {} would overwrite {}", options.output, flag);
    }
  }
}

}  // namespace nmt
