#include "nmt/data/pair_reader.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "nmt/base/log_sinks.h"
#include "nmt/io/sentence_reader.h"

namespace nmt {
namespace {

void read_aligned(File source, File target, const PairSink& sink, Log& log) {
  std::array readers{SentenceReader(std::move(source)), SentenceReader(std::move(target))};
  while (next_in_step(readers)) sink(readers[0].line(), readers[1].line(), readers[0].line_number());
  for (const SentenceReader& reader : readers) reader.check_encoding(log);
}

double stored_bytes(const std::string& path) {
  return can_read_twice(path) ? static_cast<double>(std::filesystem::file_size(path)) : 0;
}

}  // namespace

CorpusFiles CorpusFiles::with_folder_listed() const {
  CorpusFiles listed = *this;
  listed.folder.clear();
  if (folder.empty()) return listed;
  std::error_code failure;
  std::set<std::string> stems;
  // One suffix may end with the other, as .de.en does with .en.
  const auto [shorter, longer] = std::minmax(
      source_suffix, target_suffix, [](const std::string& a, const std::string& b) { return a.size() < b.size(); });
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string path = entry.path();
    const std::string& suffix = path.ends_with(longer) ? longer : shorter;
    if (path.ends_with(suffix) && !entry.path().filename().string().starts_with('.'))
      stems.insert(path.substr(0, path.size() - suffix.size()));
  }
  if (failure) throw Error("cannot list -train_dir {}: {}", folder, failure.message());
  if (stems.empty())
    throw Error("-train_dir {} has no file that ends in {} or {}", folder, source_suffix, target_suffix);
  for (const std::string& stem : stems) {
    for (const std::string& path :
         {listed.source.emplace_back(stem + source_suffix), listed.target.emplace_back(stem + target_suffix)}) {
      if (!std::filesystem::exists(path)) throw Error("-train_dir: {} is missing, so its twin has no other side", path);
    }
  }
  return listed;
}

std::vector<std::string> CorpusFiles::all() const {
  if (!folder.empty()) return with_folder_listed().all();
  std::vector<std::string> paths;
  for (const auto* list : {&source, &target, &tsv, &csv, &tmx}) paths.insert(paths.end(), list->begin(), list->end());
  return paths;
}

std::vector<std::string> CorpusFiles::parts() const {
  return CorpusFiles{with_folder_listed().source, {}, tsv, csv, tmx}.all();
}

std::vector<Languages> CorpusFiles::languages() const {
  return pair_languages(source_languages, target_languages, parts().size());
}

std::string CorpusFiles::name() const {
  const std::vector<std::string> paths = all();
  constexpr std::size_t kMostNamed = 10;
  if (paths.size() > kMostNamed) return fmt::format("{} and {} other files", paths[0], paths.size() - 1);
  return paths.size() == 1 ? paths[0]
                           : fmt::format("{} and {}", fmt::join(paths.begin(), paths.end() - 1, ", "), paths.back());
}

struct PairReader::Kept {
  struct Pair {
    std::string source;
    std::string target;
    Place place;
  };

  std::vector<Pair> pairs;
  std::vector<std::int64_t> last_lines;
};

PairReader::PairReader(const CorpusFiles& files, PairChoice choice, Log& log, std::shared_ptr<const Kept> kept)
    : files_(files.with_folder_listed()), choice_(std::move(choice)), log_(log), kept_(std::move(kept)) {
  for (const std::string& path : files_.all()) {
    std::error_code unknown;
    if (!std::filesystem::is_fifo(path, unknown)) (void)File::open(path);  // Closing a pipe would end its writer.
  }
}

void PairReader::for_each(const Visit& visit, bool will_read_again) {
  const Visit watcher = std::exchange(watcher_, {});
  const Visit both = [&](std::string_view source, std::string_view target, std::int64_t line) {
    if (watcher) watcher(source, target, line);
    visit(source, target, line);
  };
  if (kept_) {
    std::int64_t line = 0;
    for (const Kept::Pair& pair : kept_->pairs) {
      place_ = pair.place;
      both(pair.source, pair.target, ++line);
    }
    last_lines_ = kept_->last_lines;
    return;
  }
  if (!will_read_again || std::ranges::all_of(files_.all(), can_read_twice)) return read_files(both);
  const auto kept = std::make_shared<Kept>();
  read_files([&](std::string_view source, std::string_view target, std::int64_t line) {
    kept->pairs.push_back({std::string(source), std::string(target), place_});
    both(source, target, line);
  });
  kept->last_lines = last_lines_;
  kept_ = kept;
}

std::string PairReader::place(int side) const {
  const bool in_twin = side == 1 && place_.part < files_.target.size();
  const std::string path = in_twin ? files_.target[place_.part] : files_.parts()[place_.part];
  return fmt::format("{}, line {}", path == "-" ? "standard input" : path, place_.line);
}

std::optional<double> PairReader::fraction_read() const {
  if (!std::ranges::all_of(files_.all(), can_read_twice)) return std::nullopt;
  double total = 0;
  for (const std::string& path : files_.all()) total += stored_bytes(path);
  double done = bytes_done_;
  for (const auto& [path, descriptor] : open_files_) done += static_cast<double>(lseek(descriptor, 0, SEEK_CUR));
  return std::clamp(done / std::max(total, 1.0), 0.0, 1.0);
}

File PairReader::open(const std::string& path) {
  File file = File::open(path);
  open_files_.emplace_back(path, file.descriptor());
  return file;
}

void PairReader::note_files_read() {
  for (const auto& [path, descriptor] : std::exchange(open_files_, {})) bytes_done_ += stored_bytes(path);
}

void PairReader::read_files(const Visit& visit) {
  NullSink nowhere;
  Log quiet(nowhere);
  Log& log = std::exchange(warned_, true) ? quiet : log_;
  std::int64_t line = 0;
  const PairSink sink = [&](std::string_view source, std::string_view target, std::int64_t line_in_file) {
    place_ = {last_lines_.size(), line_in_file};
    visit(source, target, ++line);
  };
  const std::vector<Languages> languages = files_.languages();
  const auto for_each_file = [&](const std::vector<std::string>& paths, const auto& read) {
    for (const std::string& path : paths) {
      choice_.languages = languages.at(last_lines_.size());
      read(open(path));
      note_files_read();
      last_lines_.push_back(line);
    }
  };

  bytes_done_ = 0;
  last_lines_.clear();
  auto target = files_.target.begin();
  for_each_file(files_.source, [&](File source) { read_aligned(std::move(source), open(*target++), sink, log); });
  for_each_file(files_.tsv, [&](File file) { read_tsv(std::move(file), choice_, sink, log); });
  for_each_file(files_.csv, [&](File file) { read_csv(std::move(file), choice_, sink, log); });
  for_each_file(files_.tmx, [&](File file) { read_tmx(std::move(file), choice_, sink, log); });
}

}  // namespace nmt
