#include "nmt/evaluation/test_set.h"

#include "nmt/io/sentence_reader.h"

namespace nmt {

Texts TestSet::references_of(std::size_t line) const {
  Texts texts;
  for (const NamedLines& file : references) texts.push_back(file.lines[line]);
  return texts;
}

std::vector<NamedLines> read_aligned_files(const Texts& paths, Log& log) {
  std::vector<SentenceReader> readers(paths.begin(), paths.end());
  std::vector<NamedLines> files;
  for (const SentenceReader& reader : readers) files.push_back({reader.name()});
  while (next_in_step(readers)) {
    for (std::size_t i = 0; i < readers.size(); ++i) files[i].lines.push_back(readers[i].line());
  }
  for (const SentenceReader& reader : readers) reader.check_encoding(log);
  return files;
}

}  // namespace nmt
