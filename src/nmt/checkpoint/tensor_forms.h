#pragma once

#include <optional>
#include <span>
#include <string>

#include "nmt/checkpoint/safetensors.h"
#include "nmt/model/shortlist.h"

// The parts of a model that are stored as more than one tensor: int8 matrices and shortlists.
namespace nmt {

// An int8 matrix has a second tensor of this name. Each row's values are its integers times its entry there.
[[nodiscard]] inline std::string scales_name(const std::string& matrix) { return matrix + ".scales"; }

// Adds a matrix as int8 with its scales. It must produce whole rows.
void add_int8_matrix(const std::string& name, const TensorToWrite& matrix, TensorsToWrite& tensors);

// Returns the mean error of that rounding, as a fraction of the mean magnitude.
[[nodiscard]] double int8_error(const TensorToWrite& matrix);
// Turns the integers of an int8 matrix, read from the `first` on, into its values.
void apply_scales(const SafetensorsReader& file, const std::string& name, std::int64_t first, std::span<float> values);

// The shortlist must outlive the tensors.
void add_shortlist(const Shortlist& shortlist, TensorsToWrite& tensors);
// Throws if the file has a shortlist that does not fit vocabularies of these sizes.
[[nodiscard]] std::optional<Shortlist> read_shortlist(const SafetensorsReader& file, int source_words,
                                                      int target_words);

}  // namespace nmt
