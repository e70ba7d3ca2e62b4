#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nmt {

class OptionTable;

enum class EncoderType : std::uint8_t { rnn, dbrnn };
enum class Merge : std::uint8_t { sum, concat };

struct ModelOptions {
  int layers = 2;
  int rnn_size = 500;
  int word_vec_size = 0;  // unless 0, it overrides the next two
  int src_word_vec_size = 500;
  int tgt_word_vec_size = 500;
  EncoderType encoder_type = EncoderType::rnn;
  Merge brnn_merge = Merge::sum;
  double dropout = 0.3;

  [[nodiscard]] int source_vector_size() const { return word_vec_size > 0 ? word_vec_size : src_word_vec_size; }
  [[nodiscard]] int target_vector_size() const { return word_vec_size > 0 ? word_vec_size : tgt_word_vec_size; }
  [[nodiscard]] int directions() const { return encoder_type == EncoderType::rnn ? 1 : 2; }
  [[nodiscard]] bool concatenates() const { return directions() == 2 && brnn_merge == Merge::concat; }
  [[nodiscard]] int direction_size() const { return concatenates() ? rnn_size / 2 : rnn_size; }
};

void declare(OptionTable& table, ModelOptions& options);

// "-layers 3 (it has 2)" for each option that gives `wanted` other weights than `stored` has.
[[nodiscard]] std::vector<std::string> architecture_differences(ModelOptions wanted, ModelOptions stored);

}  // namespace nmt
