#include "fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>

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
#include "nmt/data/block_file.h"
#include "nmt/data/data_file.h"
#include "nmt/data/pair_reader.h"
#include "nmt/document/glossary_file.h"
#include "nmt/document/html_page.h"
#include "nmt/document/line_cutting.h"
#include "nmt/document/masked_text.h"
#include "nmt/document/xliff_file.h"
#include "nmt/io/byte_source.h"
#include "nmt/io/output_stream.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/options/config_file.h"
#include "nmt/programs/translate/json_request.h"
#include "nmt/run/training_state.h"
#include "nmt/serve/routes.h"
#include "nmt/text/dictionary_file.h"
#include "nmt/text/subword_training.h"
#include "nmt/trace/chrome_format.h"
#include "nmt/train/word_vectors.h"
#include "nmt/translate/translator.h"
#include "nmt/unicode/characters.h"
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
  load_word_vectors(MemoryFile(bytes).path(), words.source, *model.parameters().encoder.input.words, backend, quiet());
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
  write_file(saved.path(), config_text(table));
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
  const std::vector<double> prices(record.epochs.empty() ? 0 : 2, 1.5);
  const Comparison comparison = compare({record, record}, 0, prices);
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

// A trace's tree must be one that a record can hold, and its device's work must all be in it.
void chrome_trace(std::string_view bytes) {
  Record record;
  try {
    record = trace::profile_of(trace::read_events(std::string(bytes), nullptr, "input"), {}, "input");
  } catch (const Error&) {
    return;
  }
  const EpochProfile& epoch = record.epoch(0);
  const double work = epoch.activities.at(0).work_seconds();
  promise(work == 0 || std::abs(epoch.tree.seconds - work) <= 1e-9 * work, "some of the device's work was lost");
  const std::string stored = dump_json(to_json(record));
  promise(parse_record(stored, "output").epoch(0).tree.children.size() == epoch.tree.children.size(),
          "the record changed");
  profile(stored);
}

Seeds trace_seeds() {
  return {
      R"json({"deviceProperties":[{"id":0,"name":"G"}],"distributedInfo":{"rank":1},"traceEvents":[
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#3","pid":1,"tid":1,"ts":0,"dur":99},
{"ph":"X","cat":"user_annotation","name":"nmt.module: a.b","pid":1,"tid":1,"ts":1,"dur":20},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":2.5,"dur":9,"args":{"Sequence number":7}},
{"ph":"X","cat":"cpu_op","name":"MmBackward0","pid":1,"tid":2,"ts":30,"dur":9,"args":{"Sequence number":7,"Fwd thread id":1}},
{"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"tid":2,"ts":31,"dur":1,"args":{"correlation":4}},
{"ph":"X","cat":"kernel","name":"void k<int>(float)","pid":0,"tid":7,"ts":33,"dur":5,"args":{"correlation":4,"device":0}},
{"ph":"X","cat":"gpu_memcpy","name":"nccl","pid":0,"tid":8,"ts":35,"dur":5}]})json",
      R"([{"ph":"B","name":"a","pid":"p","tid":"","ts":1},{"ph":"M","name":"thread_name","tid":2,"args":{"name":"w"}},
{"ph":"X","cat":"python_function","name":"nn.Module: L_0","tid":2,"ts":2,"dur":3e0},{"ph":"E","pid":"p","tid":"","ts":8},)"};
}

std::string as_utf8(std::string_view bytes) {
  std::string text(bytes);
  repair_utf8(text);
  return text;
}

std::string without_white_space(std::string_view text) {
  std::string kept;
  for_each_character(text, [&](std::string_view bytes, int code) { kept += is_white_space(code) ? "" : bytes; });
  return kept;
}

// Promises that the ranges are in order, that none is empty or overlaps another, and that none cuts a character.
template <class Range>
void promise_in_order(const std::vector<Range>& ranges, std::string_view text) {
  std::size_t from = 0;
  for (const TextRange& range : ranges) {
    promise(from <= range.begin && range.begin < range.end && range.end <= text.size(), "a range is out of order");
    promise(as_utf8(range.of(text)) == range.of(text), "a range cuts a character");
    from = range.end;
  }
}

// The sentences of a line, with their spans put back, are the whole line.
void markup(std::string_view bytes) {
  static const SpanFinder finder({"[A-Z]{2}-\\d+"});
  static const SentenceSplitter splitter("en");
  const std::string line = as_utf8(bytes);
  const std::vector<Span> spans = finder.find(line);
  const std::vector<TextRange> sentences = cut_line(line, spans, {}, &splitter);
  promise_in_order(spans, line);
  promise_in_order(sentences, line);
  std::string restored;
  std::span<const Span> rest = spans;
  for (const TextRange& sentence : sentences) {
    const auto count = std::ranges::count_if(rest, [&](const Span& span) { return span.begin < sentence.end; });
    promise(count == 0 || rest[count - 1].end <= sentence.end, "a sentence ends inside a span");
    std::vector<Span> own(rest.begin(), rest.begin() + count);
    for (TextRange& span : own) span = {span.begin - sentence.begin, span.end - sentence.begin};
    MaskedText masked = mask(sentence.of(line), own);
    for (auto span = masked.spans.rbegin(); span != masked.spans.rend(); ++span)
      masked.text.insert(span->offset, span->text);
    restored += masked.text;
    rest = rest.subspan(count);
  }
  promise(without_white_space(restored) == without_white_space(line), "text was lost or moved");
}

Seeds markup_seeds() {
  return {
      "<p>A <a href='x>y'>red</a> d<b>o</b>g. See www.a.example/(x), jo@a.example!</p><br/>Then AB-12 &amp; caf\u00e9.",
      "<!-- a. B --> 50%off %1$s {0} {{a}} \uff5fx\uff60.\u00a0<script>a. B</script></i> <![CDATA[<]]> (<1>)",
      "- [a **b**](u_(v)) ![c](d) `e` f.pdf /g/h $i __j__ \\n -1,5% B52 3\u6708\n```\nk\n``` <l m=\"n\""};
}

#if NMT_HAS_GUMBO
// A page's pieces cover it, and its texts can be put back without a change to what it says.
void html(std::string_view bytes) try {
  const std::string text = as_utf8(bytes);
  std::size_t end = 0;
  for (const HtmlPiece& piece : parse_html(text).pieces)
    promise(piece.begin == std::exchange(end, piece.end) && piece.begin < piece.end, "the pieces leave a gap");
  promise(end == text.size(), "the pieces end early");
  const HtmlPage page(text);
  const std::string again = page.with(page.texts());
  promise(again.find(kMarkupStart) == std::string::npos || text.find(kMarkupStart) != std::string::npos,
          "a number of markup was left");
  promise(as_utf8(again) == again, "the page is not UTF-8");
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

Seeds html_seeds() {
  return {
      "<!doctype html><title>A &amp; b</title><p title=x>A <b>r<i>e</b>d</i>\n dog&#39;s <code>a<b</code><img alt='a "
      "\"b\"'>",
      "<table>a<tr><td translate=no>b<a translate=yes>c</table></td><svg><title>d</svg><select><option>e<template>f"};
}
#endif

// A file whose texts are translated as themselves must be XLIFF again.
void xliff(std::string_view bytes) {
  std::optional<XliffFile> file;
  try {
    file.emplace(MemoryFile(bytes).path());
  } catch (const Error&) {
    return;
  }
  std::vector<XliffTranslation> texts;
  for (const XliffFile::Text& one : file->texts()) texts.push_back({one.text});
  try {
    const XliffFile again(MemoryFile(file->with(texts, "fr", quiet())).path());
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}

Seeds xliff_seeds() {
  return {R"(<?xml version="1.0" encoding="ISO-8859-1"?><xliff version="1.2"><file><body><group translate='yes'>)"
          R"(<trans-unit><source>a <g id="1">b<x/></g>&#233;<![CDATA[<]]></source><target state = 'new'/></trans-unit>)"
          R"(<trans-unit><seg-source><mrk mtype="seg"><bpt id="1">c</bpt>d</mrk></seg-source></trans-unit>)"
          "</group></body></file></xliff>",
          R"(<x:xliff version="2.0"><x:file><x:unit><x:segment> <x:source>a<x:pc>b</x:pc><x:sc id="1"/></x:source>)"
          "</x:segment></x:unit></x:file></x:xliff>"};
}

void splitting(std::string_view bytes) {
  static const std::array splitters{SentenceSplitter(""), SentenceSplitter("de"), SentenceSplitter("ja")};
  const std::string text = as_utf8(bytes);
  for (const SentenceSplitter& splitter : splitters) {
    std::vector<TextRange> ranges{{0, text.size()}};
    for (const std::size_t end : splitter.sentence_ends(text))
      ranges.push_back({end, std::exchange(ranges.back().end, end)});
    if (ranges.size() == 1) continue;
    promise_in_order(ranges, text);
    for (const TextRange& range : ranges) {
      promise(&range == &ranges.back() || find_letter(range.of(text)) != std::string_view::npos,
              "a sentence has no letter");
      promise(&range == &ranges.back() || !is_white_space(last_character(range.of(text))),
              "a sentence ends in a space");
    }
  }
}

Seeds sentence_seeds() {
  return {"Dr. J. Hill came.  \"Stop!\" she said.\u00a0 2. Am 3. Mai?\r\nz.B. No. 5 ... ",
          "a dog . 2 cats . . . why ? \u96e8\u3067\u3059\u3002\u306f\u3044\uff01\u2029B"};
}

// Each term of a glossary is found in its own source, and what is found in other text is a term.
void glossary(std::string_view bytes) try {
  const Glossary read = read_glossary(MemoryFile(bytes).path(), quiet());
  const std::array glossaries{&read};
  for (const Term& term : read.from("")) {
    const std::vector<TermMatch> own = match_terms(term.source, glossaries);
    promise(own.size() == 1 && own[0].target == term.target, "a term can never be found");
  }
  const std::string text = as_utf8(bytes);
  promise_in_order(match_terms(text, glossaries), text);
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

Seeds glossary_seeds() {
  return {
      "big dog\tgro\u00dfer Hund\r\nbig ||| gro\u00df\n\ncafe\u0301\tC++\n\"a\"\tb\n",
      "# terms\nen;de;note\n\"man\u2019s; hat\";Hut;\"a\nb\"\nDog;Rex\ndog;Hund\ncat;\n",
      "\u65e5\u672c\tJapan\nd\u00adog\u00a0x\ty\n\u0645\u06cc\u200c\u0631 \u0e01\u200b\u0e02\tz\n\u2764\ufe0f\tlove\n"};
}

std::string as_bytes(const std::vector<std::uint64_t>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])};
}

// Makes a data file with the right checksums, since wrong ones would turn every change away at the door. The input's
// first line is the index, and the rest is the arrays.
std::string with_checksums(std::string_view bytes) {
  const std::string_view index = bytes.substr(0, bytes.find('\n'));
  const std::string block = ("nmt-data" + as_bytes({kDataVersion}))
                                .append(bytes.substr(std::min(index.size() + 1, bytes.size())))
                                .substr(0, kDataBlockBytes);
  const std::string tail = as_bytes({XXH3_64bits(block.data(), block.size())}).append(index) + as_bytes({block.size()});
  return block + tail + as_bytes({XXH3_64bits(tail.data(), tail.size())});
}

// A model indexes its tables with these ids, and sizes its buffers by these lengths.
void promise_fit_for_a_model(const Corpus& corpus, const Vocabularies& vocabularies) {
  std::vector<int> pairs(corpus.size());
  std::iota(pairs.begin(), pairs.end(), 0);
  const Batch batch = corpus.batch(pairs);
  for (const int pair : pairs) {
    for (const int side : {0, 1}) {
      const std::vector<int> sizes = vocabularies.sizes(side);
      const std::span<const WordId> words = side == 0 ? batch[pair].source : batch[pair].target;
      const std::span<const WordId> labels = batch[pair].labels.at(side);
      const std::size_t features = sizes.size() - 1;
      promise(!words.empty() && std::ssize(words) == corpus.length(pair, side), "a sentence has another length");
      promise(labels.size() == words.size() * features, "a token lacks labels");
      for (const WordId word : words) promise(word >= 0 && word < sizes[0], "a word is outside its vocabulary");
      for (std::size_t i = 0; i < labels.size(); ++i)
        promise(labels[i] >= 0 && labels[i] < sizes[1 + i % features], "a label is outside its vocabulary");
    }
  }
}

void data_file(std::string_view bytes) try {
  const DataFile file(MemoryFile(with_checksums(bytes)).path());
  promise_fit_for_a_model(file.train(), file.vocabularies());
  if (file.valid() != nullptr) promise_fit_for_a_model(*file.valid(), file.vocabularies());
} catch (const Error&) {  // NOLINT(*-empty-catch): as above
}

// Two pairs, of one and three tokens. All the arrays of ends are one, and so are those of ids.
Seeds data_file_seeds() {
  Vocabularies vocabularies;
  vocabularies.source.add("a");
  vocabularies.target = vocabularies.source;
  vocabularies.features[0] = {vocabularies.source};
  const nlohmann::json corpus = nlohmann::json::parse(
      R"({"pairs":2,"lines":16,"ends":[16,16],"words":[32,32],"labels":[32,0],"references":["a","a a a"],"fingerprint":"0"})");
  nlohmann::json index{{"options", nlohmann::json::object()}, {"train", corpus}, {"valid", corpus}};
  for (const auto& [key, text] : to_json_fields(vocabularies)) index[key] = nlohmann::json::parse(text);
  constexpr std::uint64_t kTwoIds = 0x0000'0004'0000'0004;
  const std::string seed = index.dump() + '\n' + as_bytes({1, 4, kTwoIds, kTwoIds});
  promise(DataFile(MemoryFile(with_checksums(seed)).path()).train().batch(std::array{1})[0].labels[0].size() == 3,
          "the seed is no data file");
  return {seed};
}

// Returns the bytes of an untrained model, which can spell markup of its own.
std::string untrained_checkpoint() {
  const std::string words = "a red dog. The <b> </b> %s &";
  Vocabularies vocabularies;
  vocabularies.source_segmenter.subwords = train_subwords({words}, {30, SubwordType::bpe});
  for (const std::string& piece : vocabularies.source_segmenter.split(words, TextRules::latest))
    vocabularies.source.add(piece);
  for (const std::string& piece : vocabularies.source_segmenter.subwords->alphabet()) vocabularies.source.add(piece);
  vocabularies.target = vocabularies.source;
  vocabularies.target_segmenter = vocabularies.source_segmenter;
  kernels::ReferenceBackend<float> backend;
  Model model(backend, {.layers = 1, .rnn_size = 4, .word_vec_size = 4}, vocabularies);
  model.initialize(1.5, 1);
  const std::string path = std::filesystem::temp_directory_path() / fmt::format("nmt-fuzz-{}.safetensors", getpid());
  save_checkpoint(path, model, {.options = {{"layers", 1}, {"rnn_size", 4}, {"word_vec_size", 4}}});
  std::string bytes = read_text(File::open(path), SIZE_MAX).value_or("");
  std::filesystem::remove(path);
  return bytes;
}

ServeOptions untrained_model_options() {
  static const MemoryFile file(untrained_checkpoint());
  ServeOptions options;
  options.source_languages = {"en"};
  options.target_languages = {"de"};
  options.load.models = {file.path()};
  options.load.device.threads = 1;
  options.call.batch_size = 4;
  options.call.search.beam_size = 2;
  options.call.search.max_sent_length = 6;
  return options;
}

void promise_spans_come_through(const std::string& text, const std::string& translation) {
  static const SpanFinder finder;
  // A number may change its separators, and a term may take a name's place.
  for (const Span& span : finder.find(text)) {
    if (span.kind > SpanKind::user_pattern) continue;
    promise(translation.find(span.of(text)) != std::string::npos, "a protected span was lost");
  }
}

// A line of JSON gets an error or a translation, and never ends the run.
void json_line(std::string_view bytes) {
  static Translator translator(untrained_model_options().load, quiet());
  static const PreparedCall call = [] {
    CallOptions options = untrained_model_options().call;
    options.split_sentences = options.protect = true;
    PreparedCall prepared = translator.prepare(options);
    translator.load(prepared);
    return prepared;
  }();
  RequestNotes notes;
  const TextRequest request = parse_request(as_utf8(bytes), notes);
  promise(notes.error.empty() || request.text.empty(), "a bad line would be translated");
  const std::string translation = translator.translate({request}, call).at(0).best().text;
  promise(as_utf8(translation) == translation, "the translation is not UTF-8");
  promise_spans_come_through(request.text, translation);
}

Seeds json_line_seeds() {
  return {
      R"({"text":"<p>The <b>red</b> dog %s. A <i>caf\u00e9</b></i> &amp; {0}</p>"})", R"({"text":"<2p<i> a dog</i>"})",
      R"({"id":[1e9],"text":"a <b>red</b> dog\u0000. The dog","prefix":"a <b>d","terms":{"red dog":"r\ud83d\ude00"}})"};
}

#if NMT_HAS_SERVER
// All of the server but its socket and its worker.
struct Server {
  Server() { load_served_model(options, 0, models, quiet()); }

  ServeOptions options = untrained_model_options();
  ApiKeys keys{""};
  ServedModels models;
  BatchQueue<UnreadRequest> unread{1, 1};
  BatchQueue<TranslationJob> queue{1, 1};
  ServerMetrics metrics;
  NullSink log;
  Routes routes{options, keys, models, unread, queue, metrics, log};
};

// Each request gets one answer, in JSON, and none is the server's fault. The input's first line is the path.
void server_request(std::string_view bytes) {
  static Server server;
  const std::string path(bytes.substr(0, bytes.find('\n')));
  std::vector<HttpResponse> responses;
  server.routes.handle({.method = "POST", .path = path, .body = std::string(bytes.substr(path.size()))},
                       [&](HttpResponse response) { responses.push_back(std::move(response)); });
  if (server.unread.size() > 0) server.routes.read(server.unread.take().at(0));
  if (server.queue.size() > 0) {
    const TranslationJob job = server.queue.take().at(0);
    const std::vector<TextTranslation> translations = translate_as(job, job.texts);
    for (std::size_t i = 0; job.style.is_document && !job.style.is_html && i < job.texts.size(); ++i)
      promise_spans_come_through(job.texts[i].text, translations.at(i).best().text);
    job.respond({.body = dump_json(job.answer(translations))});
  }
  promise(responses.size() == 1 && responses[0].status < 500, "the server failed, or did not answer once");
  if (responses[0].content_type != std::string_view("application/json")) return;
  promise(nlohmann::json::parse(responses[0].body).contains("error") == (responses[0].status != 200),
          "the status and the body disagree");
}

Seeds server_seeds() {
  return {
      "/translate\n"
      R"({"q":["<b>a</b> dog. A <i>%s",""],"source":"auto","target":"de","format":"html","alternatives":1})",
      "/translate\n"
      R"({"q":"a red dog.\nThe dog","source":"en","target":"de","terms":{"dog":"<d>"},"api_key":1})",
      "/translator/translate\n"
      R"([{"src":"a dog","id":1,"withAttn":true,"feats":[""],"terms":{"a":"b"}},{"src":""}])",
      "/detect\n"
      R"({"q":"a red dog"})"};
}
#endif

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr auto kTargets = std::to_array<FuzzTarget>(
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
       {"profile", profile, profile_seeds},
       {"trace", chrome_trace, trace_seeds},
       {"markup", markup, markup_seeds},
#if NMT_HAS_GUMBO
       {"html", html, html_seeds},
#endif
       {"xliff", xliff, xliff_seeds},
       {"sentences", splitting, sentence_seeds},
       {"glossary", glossary, glossary_seeds},
       {"json", json_line, json_line_seeds},
#if NMT_HAS_SERVER
       {"server", server_request, server_seeds},
#endif
       {"data", data_file, data_file_seeds}});
  return kTargets;
}

}  // namespace nmt::test
