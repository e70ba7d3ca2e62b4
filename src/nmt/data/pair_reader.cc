#include "nmt/data/pair_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "nmt/base/errors.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

std::pair<Words, Words> columns_of(const SentenceReader& reader) {
  const Words words = reader.tokens();
  if (words.empty()) return {};
  const std::string& text = reader.text();
  const std::size_t tab = text.find('\t');
  const auto* last_word = words.back().data();
  if (tab == std::string::npos || text.find('\t', tab + 1) < static_cast<std::size_t>(last_word - text.data())) {
    throw Error("{}, line {}: expected one tab between the source and the target, and found {}", reader.name(),
                reader.line_number(), std::ranges::count(text, '\t'));
  }
  const auto border = std::ranges::find_if(words, [&](std::string_view word) { return word.data() > &text[tab]; });
  return {{words.begin(), border}, {border, words.end()}};
}

}  // namespace

std::vector<std::string> CorpusFiles::all() const {
  std::vector<std::string> paths;
  for (const auto* list : {&source, &target, &tsv}) paths.insert(paths.end(), list->begin(), list->end());
  return paths;
}

std::string CorpusFiles::name() const {
  const std::vector<std::string> paths = all();
  return paths.size() == 1 ? paths[0]
                           : fmt::format("{} and {}", fmt::join(paths.begin(), paths.end() - 1, ", "), paths.back());
}

PairReader::PairReader(CorpusFiles files, Log& log) : files_(std::move(files)), log_(log) {
  for (const std::string& path : files_.all()) {
    std::error_code unknown;
    if (!std::filesystem::is_fifo(path, unknown)) (void)File::open(path);  // Closing a pipe would end its writer.
  }
}

void PairReader::for_each(const Visit& visit, bool again) {
  if (kept_) {
    std::int64_t line = 0;
    for (const auto& [source, target] : *kept_) visit(split_words(source), split_words(target), ++line);
    return;
  }
  if (!again || std::ranges::all_of(files_.all(), can_read_twice)) return read_files(visit);
  auto& kept = kept_.emplace();
  read_files([&](Words source, Words target, std::int64_t line) {
    kept.emplace_back(join_words(source), join_words(target));
    visit(source, target, line);
  });
}

std::optional<double> PairReader::fraction_read() const {
  double total = 0;
  for (const std::string& path : files_.all()) {
    if (!can_read_twice(path)) return std::nullopt;
    total += static_cast<double>(std::filesystem::file_size(path));
  }
  return std::min(1.0, static_cast<double>(bytes_read_) / std::max(total, 1.0));
}

void PairReader::read_files(const Visit& visit) {
  const bool checked = std::exchange(warned_, true);
  constexpr int kLinesBetweenCounts = 1000;
  std::int64_t line = 0;
  std::int64_t earlier_bytes = 0;
  for (std::size_t i = 0; i < files_.source.size(); ++i) {
    SentenceReader source(files_.source[i]);
    SentenceReader target(files_.target.at(i));
    while (next_pair(source, target)) {
      if (++line % kLinesBetweenCounts == 0) bytes_read_ = earlier_bytes + source.bytes_read() + target.bytes_read();
      visit(source.tokens(), target.tokens(), line);
    }
    earlier_bytes += source.bytes_read() + target.bytes_read();
    if (checked) continue;
    source.check_encoding(log_);
    target.check_encoding(log_);
  }
  for (const std::string& path : files_.tsv) {
    SentenceReader reader(path);
    while (reader.next()) {
      const auto [source, target] = columns_of(reader);
      if (++line % kLinesBetweenCounts == 0) bytes_read_ = earlier_bytes + reader.bytes_read();
      visit(source, target, line);
    }
    earlier_bytes += reader.bytes_read();
    if (!checked) reader.check_encoding(log_);
  }
}

}  // namespace nmt
