#include "nmt/programs/export/onnx_folder.h"

#include "nmt/base/json.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/numbers.h"
#include "nmt/io/output_stream.h"
#include "nmt/programs/export/onnx_network.h"
#include "nmt/programs/export/translate_script.h"
#include "nmt/text/marks.h"
#include "nmt/translate/translator.h"

namespace nmt {
namespace {

void check_exportable(const Checkpoint& checkpoint) {
  if (checkpoint.vocabularies().has_features())
    throw Error("{} cannot be exported to ONNX, since it has word features", checkpoint.path());
  // A protocol buffer holds at most 2 GiB.
  constexpr std::int64_t kMostParameters = 500'000'000;
  const std::int64_t parameters =
      checkpoint.members() * ModelParameters(checkpoint.model_options(), checkpoint.vocabularies()).all.count();
  if (parameters > kMostParameters) {
    throw Error("{} cannot be exported to ONNX, since its {} parameters are past the limit of {}", checkpoint.path(),
                with_commas(parameters), with_commas(kMostParameters));
  }
}

nlohmann::json describe_side(const Vocabularies& vocabularies, int side) {
  const Segmenter& segmenter = vocabularies.segmenter(side);
  nlohmann::json description{{"tokens", segmenter.subwords  ? "subwords"
                                        : segmenter.speller ? "letters"
                                                            : "words"},
                             {"vocabulary", vocabularies.words(side).words()}};
  if (segmenter.speller) description["symbols"] = segmenter.speller->symbols;
  return description;
}

// A translator says what it would do with no flag, for each target language that has a tag or else for the only one.
nlohmann::json describe_searches(const Checkpoint& checkpoint, Log& log) {
  NullSink nowhere;
  Log quiet(nowhere);
  Translator translator({.models = {checkpoint.path()}, .device = {.threads = 1}}, quiet);
  Texts languages = tagged_languages(checkpoint.vocabularies());
  if (languages.empty() || translator.languages().find_target("")) languages.emplace_back();
  nlohmann::json searches;
  bool samples = false;
  for (const std::string& language : languages) {
    const PreparedCall call = translator.prepare({.target_language = language});
    const SearchOptions& search = call.options.search;
    samples = samples || search.mbr > 0;
    searches[language] = {{"tags", call.tags},
                          {"beam_size", search.beam_size},
                          {"length_ratio", search.length_ratio},
                          {"block_ngram_repeat", search.block_ngram_repeat},
                          {"max_sent_length", search.max_sent_length},
                          {"max_length_ratio", search.max_length_ratio},
                          {"length_allowance", search.length_allowance}};
  }
  if (samples)
    log.warning("{} is tuned for MBR, but translate.py takes a beam, and may score lower", checkpoint.path());
  return searches;
}

}  // namespace

std::vector<Output> onnx_outputs() {
  return {{"/encoder.onnx"}, {"/decoder.onnx"}, {"/model.json"}, {"/source.spm"}, {"/target.spm"}, {"/translate.py"}};
}

void write_onnx_folder(const MeanModel& model, const std::string& folder, Log& log) {
  check_exportable(model.first());
  const Vocabularies& vocabularies = model.first().vocabularies();
  std::vector<WordId> reserved{kPad, kBos};
  if (has_marks(vocabularies)) {
    for (const std::string_view mark : kMarks) reserved.push_back(vocabularies.target.id(mark));
  }
  const nlohmann::json description{{"source", describe_side(vocabularies, 0)},
                                   {"target", describe_side(vocabularies, 1)},
                                   {"never_written", reserved},
                                   {"searches", describe_searches(model.first(), log)}};
  write_file(folder + "/encoder.onnx", onnx_encoder(model));
  write_file(folder + "/decoder.onnx", onnx_decoder_step(model));
  write_file(folder + "/model.json", dump_json(description, 1) + '\n');
  for (const int side : {0, 1}) {
    if (const std::optional<Subwords>& subwords = vocabularies.segmenter(side).subwords)
      write_file(folder + (side == 0 ? "/source.spm" : "/target.spm"), subwords->bytes());
  }
  write_file(folder + "/translate.py", kTranslateScript);
  log.info("Wrote {}. Its translate.py needs: pip install onnxruntime sentencepiece", folder);
}

}  // namespace nmt
