#include "nmt/train/word_vectors.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// Reads lines of a word and its numbers. Only ASCII white space ends the word, as in word2vec and fastText.
class VectorReader {
 public:
  VectorReader(const std::string& path, int max_width) : reader_(path), max_width_(max_width) {}

  // Moves to the next vector whose word could be a token. Published files have a few that are a space, or hold one.
  bool next() try {
    while (reader_.next()) {
      fields_ = split_words(reader_.line());
      if (fields_.empty() || (width_ == 0 && read_first_line())) continue;
      if (promised_ && reader_.was_repaired() && !number_in<double>(fields_.back())) throw binary_form();
      ++count_;
      if (has_one_word()) return true;
    }
    return false;
  } catch (const BinaryFile&) {
    throw binary_form();
  }

  // The word keeps its invisible characters and its Unicode spaces, so that it cannot pass for the plain word.
  [[nodiscard]] std::string word() const { return to_nfc(fields_[0]); }

  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> values;
    for (const std::string_view field : Words(fields_).subspan(1)) {
      if (!std::isfinite(values.emplace_back(static_cast<float>(number_in<double>(field).value_or(NAN)))))
        throw Error("{}, line {}: '{}' is not a finite number", reader_.name(), reader_.line_number(), field);
    }
    return values;
  }

  void warn_of_faults(Log& log) const {
    reader_.warn_of_faults(log);
    if (!promised_ || *promised_ == count_) return;
    log.warning("{} has {} vectors, but its first line promises {}. It may be cut short", reader_.name(),
                with_commas(count_), with_commas(*promised_));
  }

 private:
  // Returns whether it is word2vec's header, which gives the number of words and their width.
  bool read_first_line() {
    const std::optional<int> width = fields_.size() == 2 ? number_in<int>(fields_[1]) : std::nullopt;
    if (width) promised_ = number_in<std::int64_t>(fields_[0]);
    width_ = promised_ && width ? *width : std::ssize(fields_) - 1;
    if (width_ < 1 || width_ > max_width_) {
      throw Error("{} has vectors of {} numbers, but the model's have room for 1 to {}. See -word_vec_size",
                  reader_.name(), width_, max_width_);
    }
    return promised_.has_value();
  }

  [[nodiscard]] bool has_one_word() const {
    const std::int64_t numbers = std::ssize(fields_) - 1;
    if (numbers == width_) return true;
    const bool is_space = numbers == width_ - 1 && number_in<double>(fields_[0]) && reader_.line().starts_with(' ');
    if (is_space || (numbers > width_ && !number_in<double>(fields_[1]))) return false;
    throw Error("{}, line {}: expected a word and {} numbers, not {}", reader_.name(), reader_.line_number(), width_,
                numbers);
  }

  [[nodiscard]] Error binary_form() const {
    return Error(
        "{} is in the binary form of word2vec or fastText. Take its .vec or .txt twin, or write one with gensim's "
        "save_word2vec_format(binary=False)",
        reader_.name());
  }

  SentenceReader reader_;
  int max_width_;
  std::vector<std::string_view> fields_;
  std::int64_t width_ = 0;
  std::int64_t count_ = 0;
  std::optional<std::int64_t> promised_;
};

}  // namespace

void load_word_vectors(const std::string& path, const Vocabulary& vocabulary, const Parameter& embedding,
                       kernels::Backend& backend, Log& log) {
  const kernels::Matrix table = embedding.value();
  std::vector<bool> found(vocabulary.size());
  VectorReader reader(path, table.cols);
  while (reader.next()) {
    const std::string word = reader.word();
    const WordId id = vocabulary.id(word);
    if ((id == kUnknown && word != kSpecialWords[kUnknown]) || found[id]) continue;
    const std::vector<float> values = reader.values();
    if (const int row = id - embedding.first_word(); row >= 0 && row < table.rows)
      backend.upload(values.data(), table.row_range(row, 1).columns(0, static_cast<int>(values.size())));
    found[id] = true;
  }
  embedding.weight.values_changed();
  reader.warn_of_faults(log);
  const auto count = std::count(found.begin() + kSpecialCount, found.end(), true);
  if (std::ranges::count(found, true) == 0) throw Error("{} has a vector for none of the vocabulary's words", path);
  if (count == 0) log.warning("{} has vectors for special words only. It may be for another language", path);
  log.info("{} has vectors for {} of {} words", path, with_commas(count),
           with_commas(vocabulary.size() - kSpecialCount));
}

}  // namespace nmt
