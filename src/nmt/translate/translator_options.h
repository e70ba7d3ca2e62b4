#pragma once

#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/base/option_table.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

class ModelFiles;

// The flags that say how text is translated, in nmt-translate, nmt-serve and Python alike.
struct TranslatorOptions : TranslationOptions {
  bool output_attention = false;
  bool split_sentences = false;
  std::string source_language;
  bool protect = false;
  std::vector<std::string> protect_patterns;
  std::string glossary_file;
  std::string phrase_table;
  bool lexical_constraints = false;
  std::string target_subdict;

  [[nodiscard]] const std::string& terms_file() const { return lexical_constraints ? phrase_table : glossary_file; }
};

// Each declares one group of them. The first joins the section that is open.
void declare_output(OptionTable& table, TranslatorOptions& options);
void declare_documents(OptionTable& table, TranslatorOptions& options);
void declare_search(OptionTable& table, TranslatorOptions& options);

// Both throw if two options contradict each other. The first checks the search's group. The second checks all three,
// and sets the options that others imply.
void check_search(const TranslatorOptions& options, const OptionTable& table);
void resolve_translator_options(TranslatorOptions& options, const OptionTable& table);
// Throws if the table was given an option that needs an attention weight for each source token, and there is none.
void check_attention_options(bool attends_to_tokens, const OptionTable& table);

// Makes the splitter, the glossary and the phrase table that the options name. `language` is the model's source's.
void load_text_tools(TranslatorOptions& options, const Vocabularies& vocabularies, const std::string& language,
                     Log& log);
// Makes -target_subdict the models' shortlist, if it was given.
void load_target_subdict(TranslatorOptions& options, ModelFiles& files, Log& log);

}  // namespace nmt
