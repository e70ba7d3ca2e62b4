#include "nmt/checkpoint/tensor_forms.h"

#include <array>
#include <numeric>

#include <cmath>
#include "kernels/quantization.h"
#include "nmt/base/errors.h"

namespace nmt {
namespace {

struct ShortlistPart {
  const char* name;
  std::vector<std::int32_t> Shortlist::* values;
};
constexpr std::array<ShortlistPart, 3> kShortlistParts{{{"shortlist.frequent", &Shortlist::frequent},
                                                        {"shortlist.offsets", &Shortlist::offsets},
                                                        {"shortlist.translations", &Shortlist::translations}}};

// Returns a producer that passes on what append(row, its grid, output) makes of each of the matrix's rows.
template <class Append>
auto by_rows(const TensorToWrite& matrix, Append append) {
  return [matrix, append](const TensorToWrite::Sink& sink) {
    matrix.produce([&](std::span<const float> rows) {
      std::vector<float> output;
      for (std::size_t first = 0; first < rows.size(); first += matrix.shape[1]) {
        const std::span<const float> row = rows.subspan(first, matrix.shape[1]);
        append(row, kernels::Grid(std::accumulate(row.begin(), row.end(), 0.0F, kernels::larger_magnitude), {}),
               output);
      }
      sink(output);
    });
  };
}

}  // namespace

void add_int8_matrix(const std::string& name, const TensorToWrite& matrix, TensorsToWrite& tensors) {
  const auto integers = [](std::span<const float> row, const kernels::Grid& grid, std::vector<float>& output) {
    for (const float value : row) output.push_back(static_cast<float>(grid.round(value, 0)));
  };
  const auto scale = [](std::span<const float> /*row*/, const kernels::Grid& grid, std::vector<float>& output) {
    output.push_back(grid.step);
  };
  tensors[name] = {matrix.shape, by_rows(matrix, integers), StoredType::int8};
  tensors[scales_name(name)] = {{matrix.shape[0]}, by_rows(matrix, scale)};
}

double int8_error(const TensorToWrite& matrix) {
  double lost = 0;
  double all = 0;
  const auto compare = [&](std::span<const float> row, const kernels::Grid& grid, std::vector<float>& /*output*/) {
    for (const float value : row) {
      lost += std::abs(value - static_cast<float>(grid.round(value, 0)) * grid.step);
      all += std::abs(value);
    }
  };
  by_rows(matrix, compare)([](std::span<const float> /*output*/) {});
  return all > 0 ? lost / all : 0;
}

void apply_scales(const SafetensorsReader& file, const std::string& name, std::int64_t first, std::span<float> values) {
  const std::int64_t cols = file.shape(name).back();
  const std::int64_t first_row = first / cols;
  std::vector<float> scales((first + std::ssize(values) - 1) / cols + 1 - first_row);
  file.read(scales_name(name), first_row, scales);
  std::int64_t col = first % cols;
  for (auto scale = scales.begin(); float& value : values) {
    value *= *scale;
    if (++col < cols) continue;
    col = 0;
    ++scale;
  }
}

void add_shortlist(const Shortlist& shortlist, TensorsToWrite& tensors) {
  for (const auto& [name, values] : kShortlistParts) {
    tensors[name] = {
        .shape = {std::ssize(shortlist.*values)}, .type = StoredType::int32, .integers = shortlist.*values};
  }
}

std::optional<Shortlist> read_shortlist(const SafetensorsReader& file, int source_words, int target_words) {
  if (!file.has(kShortlistParts[0].name)) return std::nullopt;
  Shortlist shortlist;
  for (const auto& [name, values] : kShortlistParts) shortlist.*values = file.read_integers(name);
  if (!shortlist.fits(source_words, target_words))
    throw Error("{} is damaged: its shortlist does not fit its vocabularies", file.path());
  return shortlist;
}

}  // namespace nmt
