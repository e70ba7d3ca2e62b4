#include "nmt/programs/translate/translate_options.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/base/strings.h"
#include "nmt/io/output_checks.h"
#include "nmt/programs/translate/input_formats.h"
#include "nmt/translate/model_names.h"

namespace nmt {
namespace {

void declare_files(OptionTable& table, TranslateOptions& options) {
  table.section("Files");
  table.add_paths(
      "model", options.load.models,
      "The checkpoint, or several with the same vocabularies for an ensemble. Required. A run's prefix finds "
      "its best checkpoint, or else its latest.");
  table.add_path("src", options.source, "Sentences to translate, written as in training. - is standard input.");
  table.add_paths("tgt", options.targets,
                  "Reference translations. BLEU and chrF take all the files, and the model scores the first.");
  table
      .add_path("output", options.output,
                "Where to write the translations, in the input's order. - is standard output. A name that ends in .gz, "
                ".xz, .bz2 or .zst is compressed.")
      .writes();
  table.add_choice(
      "input_format", options.input_format, {"text", "jsonl", "html", "xliff"},
      "With jsonl, each line is a JSON object with a text, and perhaps a prefix, terms and an id. The "
      "output is then jsonl too. With html, the input is one page. With xliff, its empty targets are filled. "
      "By default the name of -src tells, and that of another structured format is refused.");
  table.add_choice("output_format", options.output_format, {"text", "jsonl"},
                   "text is the translation alone. jsonl is a JSON object with the scores too.");

  declare_output(table, options.call);
  table
      .add_path("save_attention", options.save_attention,
                "Write the attention weights to this file, in OpenNMT's form.")
      .writes();
  table
      .add_path(
          "review", options.review,
          "List the doubtful lines in this CSV file, the least confident first. Lines with a notice are among them.")
      .writes();
  table.add("review_share", options.review_share, {0, 1}, "That list has at least this part of all lines.");
}

void declare_scores(OptionTable& table, TranslateOptions& options) {
  table.section("Scores");
  table.add("score_only", options.call.score_only,
            "Do not search. Write the log-probability and the token count of each line of -tgt.");
  declare(table, options.bleu_tokenize);
  table
      .add_path("save_metrics", options.save_metrics,
                "Write BLEU, chrF and the perplexity of -tgt to this file, as JSON.")
      .writes();
  table.add("time", options.time, "Log the mean real, user and system time of a line, as OpenNMT does.");
  table.add("log_sentences", options.log_sentences,
            "Log the SENT, GOLD and PRED lines of each sentence. The closing scores are logged either way.");
}

void check_formats(const TranslateOptions& options, const OptionTable& table) {
  table.needs({"review_share"}, !options.review.empty(), "-review");
  table.needs({"save_attention", "tgt", "n_best", "review"}, !options.call.html,
              "lines of text, and not -input_format html");
  const bool is_xliff = options.input_format == LineFormat::xliff;
  table.needs({"save_attention", "tgt", "n_best", "review"}, !is_xliff, "lines of text, and not -input_format xliff");
  if (is_xliff && (options.output_format != LineFormat::text || options.call.protect == false))
    throw UsageError(
        "-input_format xliff writes XLIFF and keeps its codes, so it takes neither -output_format jsonl nor -protect "
        "false");
  table.needs({"target_prefix"}, options.input_format == LineFormat::text,
              "-input_format text. A JSON request has its own prefix");
  if (options.input_format == LineFormat::jsonl && options.output_format == LineFormat::text)
    throw UsageError("-input_format jsonl needs -output_format jsonl, which can hold errors and line ends");
}

void check_scores(const TranslateOptions& options, const OptionTable& table) {
  table.needs({"score_only", "save_metrics"}, !options.targets.empty(), "-tgt");
  if (!is_usual(options.bleu_tokenize)) {
    table.needs({"bleu_tokenize"}, !options.targets.empty(), "-tgt");
    table.needs({"bleu_tokenize"}, !options.call.score_only, "a search, and not -score_only");
  }
  const auto need_search = [&](std::initializer_list<const char*> names, bool is_asked_for = true) {
    table.needs(names, !is_asked_for || !options.call.score_only, "a search, and not -score_only");
  };
  need_search({"output_attention", "output_alignment",
               "save_attention",   "detokenize_output",
               "protect_pattern",  "glossary",
               "target_prefix",    "max_sent_length",
               "min_sent_length",  "n_best",
               "length_norm",      "coverage_norm",
               "eos_norm",         "max_num_unks",
               "shortlist",        "replace_unk",
               "sampling_topk",    "lexical_constraints",
               "target_subdict",   "review"});
  // A saved configuration may have the usual values of these, which ask for nothing.
  const SearchOptions& search = options.call.search;
  need_search({"split_sentences"}, options.call.split_sentences == true);
  need_search({"protect"}, options.call.protect == true);
  need_search({"max_length_ratio"}, options.call.max_length_ratio > 0);
  need_search({"beam_size"}, search.beam_size != SearchOptions().beam_size);
  need_search({"length_ratio"}, search.length_ratio > 0);
  need_search({"block_ngram_repeat"}, search.block_ngram_repeat > 0);
  need_search({"mbr"}, search.mbr > 0);
  if (options.call.score_only && options.targets.size() > 1) throw UsageError("-score_only scores one file of -tgt");
}

// A file's name gives its format, unless a flag does.
void choose_formats(const TranslateOptions& options, OptionTable& table) {
  const std::string source = inner_extension(options.source);
  const std::string output = inner_extension(options.output);
  if (const char* format = table.find("input_format").is_given() ? nullptr : format_of_source(options.source))
    table.give("input_format", {format}, {Source::derived, "the name of -src"});
  if (options.input_format == LineFormat::xliff) table.set_outputs("output", {{.true_extensions = kXliffExtensions}});
  if (table.find("output_format").is_given()) return;
  if (output == ".jsonl") return table.give("output_format", {"jsonl"}, {Source::derived, "the name of -output"});
  if (options.input_format == LineFormat::jsonl)
    return table.give("output_format", {"jsonl"}, {Source::derived, "-input_format"});
  if (options.input_format == LineFormat::text && output != source &&
      is_listed(output, " .json .csv .xml .html .htm ")) {
    throw UsageError(
        "-output {}: the name promises a {} file, but it would be plain text. Rename it, or add -output_format text",
        options.output, output);
  }
}

}  // namespace

void declare(OptionTable& table, TranslateOptions& options) {
  declare_files(table, options);
  declare_scores(table, options);
  declare_documents(table, options.call);
  table.add_path("target_prefix", options.target_prefix,
                 "Each translation begins with its line of this file, which may be blank.");
  declare_search(table, options.call);
  table.section("Reading");
  table.add("sort_window", options.sort_window, {1, 10000},
            "Batches that are read ahead and sorted by length, for every four threads, when the input has them ready.");
  declare(table, options.profiler);
  declare(table, options.load);
  table.unsupported(
      "lm_model lm_weight replace_unk_tagged limit_lexical_constraints placeholder_constraints pre_filter_factor "
      "dump_input_encoding save_beam_to");
}

void resolve_options(TranslateOptions& options, OptionTable& table) {
  choose_formats(options, table);
  options.call.html = options.input_format == LineFormat::html;
  if (options.input_format == LineFormat::xliff && !options.call.protect) options.call.protect = true;
  options.call.search.keeps_attention = !options.save_attention.empty();
  options.load.one_batch_at_a_time = !options.profiler.trace.empty();

  if (options.load.models.empty()) throw UsageError("-model is required");
  if (options.source == "-" && std::ranges::count(options.targets, "-") > 0)
    throw UsageError("-src and -tgt cannot both be standard input");
  Texts inputs = options.targets;
  inputs.insert(inputs.end(),
                {options.source, options.target_prefix, options.call.glossary, options.load.target_subdict});
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("only one of the files can be standard input (-)");
  check_scores(options, table);
  check_options(options.call, table);
  check_options(options.load, table);
  check_formats(options, table);
  if ((options.call.output_attention || options.call.output_alignment) && options.output_format != LineFormat::jsonl) {
    throw UsageError("-output_{} needs -output_format jsonl",
                     options.call.output_attention ? "attention" : "alignment");
  }
  if (options.save_attention == "-" && options.output == "-")
    throw UsageError("-save_attention and -output name the same file");
  if (options.review == "-" &&
      std::ranges::count(Texts{options.output, options.save_attention, options.save_metrics}, "-") > 0)
    throw UsageError("-review and another output are both standard output");
  if (options.save_metrics == "-" && (options.output == "-" || options.save_attention == "-"))
    throw UsageError("-save_metrics and another output are both standard output");
  table.needs({"profiler_depth"}, options.profiler.enabled(), "-profiler");
  table.needs({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(), "-profiler_trace");
  // The check that no output replaces an input must see the files, and not a prefix.
  for (std::string& model : options.load.models) model = find_model(model);
}

}  // namespace nmt
