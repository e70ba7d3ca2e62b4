#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nmt/base/option_table.h"
#include "nmt/device/device.h"
#include "nmt/search/search_options.h"

// The options of a Translator, as plain values, and their flags in nmt-translate, nmt-serve, Python and nmt.h.
namespace nmt {

// What is chosen once, with the models.
struct LoadOptions {
  Texts models;  // Several models are an ensemble. See find_model for their names.
  DeviceOptions device{.precision = kernels::Precision::fp32};
  bool precision_is_set = false;  // Otherwise files in int8 run in int8.
  bool shortlist = false;
  std::string target_subdict;
  bool one_batch_at_a_time = false;  // The threads then share each batch, which a trace needs.
};

// What each call may choose anew.
struct CallOptions {
  // A model's tuned search decides these settings, unless they were given.
  struct Given {
    bool beam_size = false;
    bool length_ratio = false;
    bool block_ngram_repeat = false;
    bool mbr = false;
  };

  SearchOptions search;
  Given given;
  int batch_size = 30;
  bool score_only = false;   // The references are scored, and nothing is searched.
  bool replace_unk = false;  // Each <unk> becomes the most attended source token, or its entry in the phrase table.
  std::string phrase_table;
  bool lexical_constraints = false;

  // Where these three are not set, Translator::prepare chooses for the model.
  std::optional<bool> split_sentences;
  std::optional<bool> protect;
  std::optional<double> max_length_ratio;

  std::string source_language;
  std::string target_language;  // A model of several target languages needs it.
  Texts protect_patterns;
  std::string glossary;
  bool cuts_at_line_ends = false;  // Splitting and protection imply this.
  bool html = false;               // Each text is a page of HTML, or a fragment of one.

  bool detokenize_output = false;  // See undo_tokenization.
  bool output_attention = false;
  bool output_alignment = false;

  // Whether protection was asked for, in any of the ways.
  [[nodiscard]] bool protects() const { return protect == true || !protect_patterns.empty() || html; }
  [[nodiscard]] const std::string& terms_file() const { return lexical_constraints ? phrase_table : glossary; }
};

// Declares all but -model, whose meaning is the program's.
void declare(OptionTable& table, LoadOptions& options);
// Each declares one group of a call's flags. The first two join the section that is open.
void declare_output(OptionTable& table, CallOptions& options);
void declare_plain_text(OptionTable& table, CallOptions& options);
void declare_documents(OptionTable& table, CallOptions& options);
void declare_search(OptionTable& table, CallOptions& options);

// Each throws if two options contradict each other. The last checks only the group of the search.
void check_options(const LoadOptions& options, OptionTable& table);
void check_options(const CallOptions& options, const OptionTable& table);
void check_search(const CallOptions& options, const OptionTable& table);
// Throws if the search cannot give `n_best` results, or has settings for samples that it does not draw.
void check_results(const SearchOptions& search);

// Both kinds of options, parsed and checked, for a front end that has flags by name and no command line.
struct TranslatorFlags {
  using Named = std::vector<std::pair<std::string, Texts>>;

  explicit TranslatorFlags(const Named& flags);
  TranslatorFlags(const TranslatorFlags&) = delete;
  TranslatorFlags& operator=(const TranslatorFlags&) = delete;

  LoadOptions load;
  CallOptions call;
  OptionTable table;
};

}  // namespace nmt
