#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nmt/data/length_drift.h"
#include "nmt/data/pair_reader.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// Looks for the mistakes that would waste a run: sides that are out of step, swapped or copies of each other, and
// validation pairs that training has seen. Its memory does not grow with the training set.
class CorpusChecks {
 public:
  // Reads the validation pairs at once, and watches the next pass over the training pairs.
  CorpusChecks(PairReader& train, PairReader& valid);
  CorpusChecks(const CorpusChecks&) = delete;
  CorpusChecks& operator=(const CorpusChecks&) = delete;

  // Call it after that pass.
  void report(Log& log) const;
  // Warns if the pairs run the other way than the model that is to be trained on them.
  void compare_with_model(const Vocabularies& vocabularies, const std::string& name, Log& log) const;

 private:
  // A text's counts of byte trigrams, by their hashes, tell its language from another's.
  using Trigrams = std::array<float, 1024>;

  // One file of pairs, or two aligned ones.
  struct Part {
    void add(std::string_view source, std::string_view target, std::int64_t line);
    [[nodiscard]] bool is_reverse_of(const Part& other) const;
    [[nodiscard]] double likeness(const Part& other) const;
    void report(Log& log) const;

    std::string name;
    Languages languages;
    std::int64_t pairs = 0;
    std::int64_t copies = 0;
    std::int64_t tagged = 0;  // These sources begin with a tag such as <2de>, >>deu<< or __de__.
    std::array<Trigrams, 2> trigrams{};
    LengthDrift drift;
  };

  struct ValidationPair {
    int count = 0;
    bool is_trained_on = false;
  };

  [[nodiscard]] static std::vector<Part> parts_of(const CorpusFiles& files);
  void report_wrong_languages(const Part& valid, Log& log) const;
  void report_overlap(Log& log) const;

  std::vector<Part> train_;
  std::vector<Part> valid_;
  std::string valid_name_;
  std::unordered_map<std::uint64_t, ValidationPair> validation_pairs_;  // The key is a hash of both sides.
};

}  // namespace nmt
