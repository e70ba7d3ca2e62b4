#include "nmt/train/word_vectors.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/workspace.h"
#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

void read_vector(const SentenceReader& reader, float* values) {
  for (const std::string_view field : Words(reader.tokens()).subspan(1)) {
    *values = static_cast<float>(number_in<double>(field).value_or(NAN));
    if (!std::isfinite(*values++))
      throw Error("{}, line {}: '{}' is not a finite number", reader.name(), reader.line_number(), field);
  }
}

}  // namespace

void load_word_vectors(const std::string& path, const Vocabulary& vocabulary, const kernels::Weight& embedding,
                       kernels::Backend& backend, Log& log) {
  const kernels::Matrix table = embedding.values();
  std::vector<float> values = to_host(backend, table);
  std::vector<bool> found(vocabulary.size());
  SentenceReader reader(path);
  std::int64_t width = 0;
  while (reader.next()) {
    const Words fields = reader.tokens();
    if (fields.empty()) continue;
    if (width == 0) {
      // word2vec's first line gives the number of words and their width.
      const bool header = fields.size() == 2 && number_in<std::int64_t>(fields[0]) && number_in<int>(fields[1]);
      width = header ? number_in<int>(fields[1]).value_or(0) : std::ssize(fields) - 1;
      if (width < 1 || width > table.cols) {
        throw Error("{} has vectors of {} numbers, but the model's have room for 1 to {}. See -word_vec_size",
                    reader.name(), width, table.cols);
      }
      if (header) continue;
    }
    // Published files have a few words that are a space, or hold one. No token can match those.
    const bool only_numbers =
        std::ssize(fields) == width && number_in<double>(fields[0]) && reader.text().starts_with(' ');
    if (only_numbers || (std::ssize(fields) > width + 1 && !number_in<double>(fields[1]))) continue;
    if (std::ssize(fields) != width + 1) {
      throw Error("{}, line {}: expected a word and {} numbers, not {}", reader.name(), reader.line_number(), width,
                  fields.size() - 1);
    }
    const WordId id = vocabulary.id(fields[0]);
    if ((id == kUnknown && fields[0] != kSpecialWords[kUnknown]) || found[id]) continue;
    read_vector(reader, &values[static_cast<std::size_t>(id) * table.cols]);
    found[id] = true;
  }
  reader.warn_of_invalid_lines(log);
  const auto count = std::ranges::count(found, true);
  if (count == 0) throw Error("{} has a vector for none of the vocabulary's words", reader.name());
  backend.upload(values.data(), table);
  embedding.values_changed();
  log.info("{} has vectors for {} of {} words", reader.name(), with_commas(count),
           with_commas(vocabulary.size() - kSpecialCount));
}

}  // namespace nmt
