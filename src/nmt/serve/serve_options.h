#pragma once

#include <string>

#include "nmt/translate/translator_options.h"

namespace nmt {

struct ServeOptions {
  // The requests of a few dozen clients are fastest as one batch.
  ServeOptions() { call.batch_size = 64; }

  Texts source_languages;  // These four lists are empty, or have an entry for each model.
  Texts target_languages;
  Texts glossaries;
  std::vector<int> model_ids;
  std::string host = "127.0.0.1";
  int port = 5000;
  Texts allowed_origins;
  std::string api_key_file;
  bool opennmt_py = false;
  int max_body_bytes = 256 << 10;
  int max_text_chars = 20'000;
  int max_queue = 256;
  LoadOptions load;  // Each of these models is served alone, and not in an ensemble.
  CallOptions call;

  // Returns each model's id on OpenNMT's route.
  [[nodiscard]] std::vector<int> ids() const;
};

void declare(OptionTable& table, ServeOptions& options);
// Sets the options that others imply. Throws if a required one is missing or two contradict each other.
void resolve_options(ServeOptions& options, OptionTable& table);

}  // namespace nmt
