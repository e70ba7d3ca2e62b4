#include "nmt/job/monolingual_text.h"

#include <filesystem>

#include "nmt/config/stored_options.h"
#include "nmt/document/line_cutting.h"
#include "nmt/io/output_stream.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/text/marks.h"

namespace nmt {
namespace {

// Calls visit(sentence) for each that is not blank. A whole paragraph would be too long for a pair.
template <class Visit>
void for_each_sentence(const std::string& path, const SentenceSplitter* splitter, Log& log, const Visit& visit) {
  SentenceReader reader(path);
  while (reader.next()) {
    for (const TextRange range : cut_line(reader.line(), {}, {}, splitter)) {
      if (const std::string text = normalise(range.of(reader.line()), TextRules::latest); !text.empty()) visit(text);
    }
  }
  reader.check_encoding(log);
}

// Subwords cut the text of their own language into the fewest pieces.
void warn_of_source_language(const std::string& name, const std::string& sentences, const Vocabularies& vocabularies,
                             Log& log) {
  constexpr int kEnoughLines = 200;
  if (!reads_plain_text(vocabularies)) return;
  std::array<std::size_t, 2> pieces{};
  for (SentenceReader reader(sentences); reader.line_number() < kEnoughLines && reader.next();) {
    for (const int side : {0, 1})
      pieces.at(side) += vocabularies.segmenter(side).split(reader.line(), vocabularies.rules).size();
  }
  if (5 * pieces[0] < 4 * pieces[1])
    log.warning("-mono_tgt {} seems to be in the source language, but must be in the target language", name);
}

}  // namespace

void write_synthetic_targets(const TrainingJob& job, const Vocabularies& vocabularies, Log& log) {
  const CorpusFiles files = job.options.synthetic_files();
  for (std::size_t i = 0; i < files.target.size(); ++i) {
    const std::string& path = job.options.monolingual[i];
    const SentenceSplitter splitter(files.target_languages[i]);
    std::optional<SentenceReader> earlier;
    if (std::filesystem::exists(files.target[i])) earlier.emplace(files.target[i]);
    OutputFile output(files.target[i]);
    std::string pending;
    bool has_text = false;
    bool is_same = earlier.has_value();
    for_each_sentence(path, reads_plain_text(vocabularies) ? &splitter : nullptr, log,
                      [&](const std::string& sentence) {
                        constexpr std::size_t kBufferBytes = std::size_t{1} << 20U;
                        has_text = true;
                        is_same = is_same && earlier->next() && earlier->line() == sentence;
                        pending.append(sentence).push_back('\n');
                        if (pending.size() > kBufferBytes) output.write(std::exchange(pending, {}));
                      });
    if (!has_text) throw Error("-mono_tgt {} has no text", path);
    if (is_same && !earlier->next()) continue;
    if (earlier && job.start && continues_run(*job.start, job.options))
      throw Error("{} cannot be continued: -mono_tgt {} is not the text that it was trained on", job.start->path(),
                  path);
    std::filesystem::remove(files.source[i]);
    output.write(pending);
    output.commit();
    warn_of_source_language(path, files.target[i], vocabularies, log);
  }
}

CorpusFiles shared_synthetic_files(const TrainingJob& job) {
  CorpusFiles files = job.options.synthetic_files();
  for (Texts* side : {&files.source, &files.target}) {
    for (std::string& path : *side) path = job.root_files->exact(path);
  }
  return files;
}

WholeLines whole_lines(const std::string& path) {
  WholeLines lines;
  if (!std::filesystem::exists(path)) return lines;
  File file = File::open(path);
  std::string piece(std::size_t{1} << 16U, '\0');
  for (std::uint64_t before = 0;;) {
    const std::size_t size = file.read_some(piece.data(), piece.size());
    if (size == 0) return lines;
    const std::string_view text = std::string_view(piece).substr(0, size);
    lines.count += std::ranges::count(text, '\n');
    if (const std::size_t last = text.rfind('\n'); last != std::string_view::npos) lines.bytes = before + last + 1;
    before += size;
  }
}

std::int64_t untranslated_lines(const TrainOptions& options) {
  const CorpusFiles files = options.synthetic_files();
  std::int64_t lines = 0;
  for (std::size_t i = 0; i < files.target.size(); ++i)
    lines += std::max<std::int64_t>(whole_lines(files.target[i]).count - whole_lines(files.source[i]).count, 0);
  return lines;
}

}  // namespace nmt
