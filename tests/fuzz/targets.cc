#include "fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "kernels/reference/reference_backend.h"
#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/profile_reader.h"
#include "nmt/analysis/report.h"
#include "nmt/analysis/run_view.h"
#include "nmt/base/json.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/option_table.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"
#include "nmt/data/pair_reader.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/options/config_file.h"
#include "nmt/run/training_state.h"
#include "nmt/text/dictionary_file.h"
#include "nmt/train/word_vectors.h"
#include "nmt/unicode/normalisation.h"

namespace nmt::test {
namespace {

using Seeds = std::vector<std::string>;
using namespace std::string_literals;

// In memory, since the readers take paths.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) { file_.write(bytes); }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_ = memfd_create("input", 0);
  File file_{descriptor_, "input"};
};

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

Log& quiet() {
  static NullSink sink;
  static Log log(sink);
  return log;
}

// Lines that begin with a space, so that none looks like the start of another encoding.
std::string cleaned(std::string_view bytes) {
  const MemoryFile file(bytes);
  SentenceReader reader(file.path());
  std::string text;
  while (reader.next()) text += ' ' + normalise(reader.line(), TextRules::latest) + '\n';
  return text;
}

void text(std::string_view bytes) try {
  const std::string clean = cleaned(bytes);
  promise(cleaned(clean) == clean, "cleaning twice changed the text");
  promise(nlohmann::json::parse(dump_json(clean)) == clean, "the text is not UTF-8");
} catch (const Error&) {  // NOLINT(*-empty-catch): a refusal is a right answer
}

// These are "a dog" in xz, bzip2 and zstd.
Seeds compressed_seeds() {
  return {
      "\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x0c\x00\x00\x00\x8f\x98\x41\x9c\x01\x00"s
      "\x05\x61\x20\x64\x6f\x67\x0a\x00\x00\x00\xd7\x80\x15\x23\xfb\x3c\x9f\xaf\x00\x01\x1e\x06\xc1\x2f\xa4\x1d"s
      "\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"s,
      "\x42\x5a\x68\x31\x31\x41\x59\x26\x53\x59\x1d\x50\x2f\xdb\x00\x00\x01\x51\x00\x00\x10\x40\x00\x24\x80\xa0"s
      "\x00\x21\x80\x0c\x02\xc7\x36\xe2\xee\x48\xa7\x0a\x12\x03\xaa\x05\xfb\x60"s,
      "\x28\xb5\x2f\xfd\x04\x58\x31\x00\x00\x61\x20\x64\x6f\x67\x0a\x66\x93\x2f\x08"s};
}

void read_pairs(std::string_view bytes, std::vector<std::string> CorpusFiles::* form, const PairChoice& choice) try {
  const MemoryFile file(bytes);
  CorpusFiles files;
  files.*form = {file.path()};
  PairReader(files, choice, quiet())
      .for_each([](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        std::string both = fmt::format("{} {}", source, target);
        promise(repair_utf8(both), "a pair is not UTF-8");
      });
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

template <auto form>
void table(std::string_view bytes) {
  for (const Columns& columns : {Columns{}, Columns{"3", "1"}, Columns{"en", "de"}}) read_pairs(bytes, form, {columns});
}

void tmx(std::string_view bytes) { read_pairs(bytes, &CorpusFiles::tmx, {.languages = {"en", "de"}}); }

Seeds tmx_seeds() {
  return {
      R"(<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><body><tu><tuv xml:lang="en-GB">
<seg>a <bpt i="1">&lt;b<sub>x</sub></bpt>&#233;<hi><![CDATA[<]]></hi></seg></tuv><tuv lang="DE"><seg>b</seg></tuv></tu></body></tmx>)",
      R"(<!DOCTYPE tmx [<!ENTITY a "b"><!ATTLIST tuv lang CDATA "en">]><tmx><!-- c --><tu>&a;</tu></tmx>)"};
}

void vectors(std::string_view bytes) try {
  kernels::ReferenceBackend<float> backend;
  Vocabularies words;
  for (const char* word : {"a", "dog"}) words.source.add(word);
  Model model(backend, {.layers = 1, .rnn_size = 1, .word_vec_size = 3}, words);
  load_word_vectors(MemoryFile(bytes).path(), words.source, model.parameters().encoder.input.words->weight, backend,
                    quiet());
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

void vocabulary(std::string_view bytes) {
  std::optional<Vocabulary> read;
  try {
    read = read_dictionary(MemoryFile(bytes).path(), quiet());
  } catch (const Error&) {
    return;
  }
  const auto fields = to_json_fields({*read});
  const Vocabulary stored =
      from_json_fields([&](const std::string& key) { return fields.contains(key) ? fields.at(key) : ""; }, "stored")
          .source;
  for (WordId id = kSpecialCount; id < stored.size(); ++id) promise(read->id(stored.words()[id]) == id, "an id moved");
}

nlohmann::json configured(const std::string& path, const MemoryFile& saved) {
  TrainOptions options;
  OptionTable table;
  declare(table, options);
  read_config(path, table);
  write_config(saved.path(), table);
  return table.to_json();
}

void configuration(std::string_view bytes) {
  const MemoryFile saved;
  nlohmann::json options;
  try {
    options = configured(MemoryFile(bytes).path(), saved);
  } catch (const Error&) {
    return;
  }
  const nlohmann::json again = configured(saved.path(), MemoryFile());
  const bool plain = std::ranges::all_of(options.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                                         [](unsigned char c) { return c < 0x80; });
  promise(!plain || again == options, "a saved configuration reads back differently");
}

void checkpoint(std::string_view bytes) try {
  const MemoryFile file(bytes);
  const Checkpoint opened(file.path());
  const ModelParameters weights(opened.model_options(), opened.vocabularies());
  promise(weights.all.count() * 2 <= std::ssize(bytes), "the model is larger than its file");
  for (const Parameter& parameter : weights.all) {
    std::vector<float> values(static_cast<std::size_t>(parameter.rows()) * parameter.cols());
    opened.read(parameter.name, 0, values);
  }
  (void)TrainingState::from_json(opened.training(), opened.path());
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

// Without a checksum, which would turn every change away at the door.
Seeds checkpoint_seeds() {
  const ModelParameters weights({.layers = 1, .rnn_size = 1, .word_vec_size = 1}, {5, 5});
  const std::string words = R"(["<blank>","<unk>","<s>","</s>","a"])";
  nlohmann::json header{{"__metadata__",
                         {{"format_version", "1"},
                          {"options", R"({"layers":1,"rnn_size":1,"word_vec_size":1})"},
                          {"src_vocab", words},
                          {"tgt_vocab", words},
                          {"training", TrainingState().to_json().dump()}}}};
  int bytes = 0;
  for (const Parameter& parameter : weights.all) {
    const int begin = std::exchange(bytes, bytes + 4 * parameter.rows() * parameter.cols());
    header[parameter.name] = {{"dtype", "F32"}, {"shape", parameter.shape}, {"data_offsets", {begin, bytes}}};
  }
  const std::uint64_t length = header.dump().size();
  return {std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header.dump() +
          std::string(bytes, '\0')};
}

void profile(std::string_view bytes) {
  Record record;
  try {
    record = parse_profile(std::string(bytes), "input");
  } catch (const Error&) {
    return;
  }
  const profiler::Node& tree = record.epoch(0).tree;
  const Comparison comparison = compare({record, record}, 0, {1, 2});
  (void)run_text(record, record.epoch(0), 0);
  (void)comparison_text(comparison);
  (void)format_folded(tree);
  promise(comparison_csv(comparison).find('\x1b') == std::string::npos, "a control character got through");
  promise(html_report({record}, 0, comparison).find("<!--") == std::string::npos, "markup got through");
}

Seeds profile_seeds() {
  const std::string log =
      "[01/27/17 10:00:00 INFO] Back end: CPU, fp32, 2 threads\nEpoch 1 ; Iteration 5/9 ; Source tokens/s 8 ; "
      "Perplexity 9.5\n"
      "profile: train:{total:9,decoder:<total:5,bwd:{total:4,generator(*):3}>},valid:1\n"
      "[x] Profile of epoch 1: 50.0% of the epoch; 1,200 batches, 3 source and 4 target tokens\n";
  const std::string translation_log =
      "[x] Profile: 2 batches, 3 source and 4 target tokens; 2 sentences, latency median 1 ms; peak 9 GFLOP/s\n"
      "[x]   node  seconds\n[x]   translate  2.0\n[x]     encoder  1.0\n";
  return {log, dump_json(to_json(parse_profile(log, "seed"))), translation_log,
          "[\n[\"INFO\",\"1\",\"profile: train:{total:1,a:2}\"],\n[]]\n",
          "{\"level\":\"INFO\",\"message\":\"estimate: train:{total:1}\"}\n"};
}

}  // namespace

const std::array<FuzzTarget, 10>& fuzz_targets() {
  static constexpr std::array<FuzzTarget, 10> kTargets{
      {{"text", text,
        [] {
          return Seeds{
              "\xef\xbb\xbf"
              "a dog\tun\xc2\xa0"
              "chien\r\ncafe\xcc\x81\t\xe9\n",
              "\xff\xfe"
              "a\0\t\0=\xd8\0\xde\n\0"s,
              "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0"s};
        }},
       {"compressed", text, compressed_seeds},
       {"tsv", table<&CorpusFiles::tsv>, [] { return Seeds{"a\t\"b\"\"\"\n\nc\td\t\n", "id\ten\tDE\n1\ta\tb\n"}; }},
       {"csv", table<&CorpusFiles::csv>,
        [] { return Seeds{"\"a, \"\"b\"\"\r\nc\",d\r\n5\" nail,e\n", "sep=;\ntitle\nen;de;\n\"a\" ;\xe9;\n"}; }},
       {"tmx", tmx, tmx_seeds},
       {"vectors", vectors, [] { return Seeds{"3 2\na 0.1 -2e3 \n. . 1 2\ndog\xc2\xa0 3 4\n", "dog 1 2 3\n"}; }},
       {"vocabulary", vocabulary,
        [] { return Seeds{"<blank> 1\n<unk> 2\n<s> 3\n</s> 4\na 5 9\nb 6\n", "#\n</s>\nnull\n"}; }},
       {"configuration", configuration,
        [] {
          return Seeds{"# a\nlayers: 3\ntrain_src: [a, \"b c\"]\nresidual: yes\nlearning_rate: 1e-3\n",
                       "optim = adam\ntrain_tgt = a b\n"};
        }},
       {"checkpoint", checkpoint, checkpoint_seeds},
       {"profile", profile, profile_seeds}}};
  return kTargets;
}

}  // namespace nmt::test
