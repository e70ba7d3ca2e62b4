#include "nmt/checkpoint/finished_model.h"

#include <deque>
#include <numeric>

#include "nmt/base/json.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {
namespace {

// The file must outlive the tensor.
TensorToWrite copy_of(const SafetensorsReader& file, const std::string& name) {
  const Shape& shape = file.shape(name);
  const std::int64_t size = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
  return {shape, [&file, name, size](const TensorToWrite::Sink& sink) {
            constexpr std::int64_t kSlice = 1 << 20;
            for (std::int64_t first = 0; first < size; first += kSlice) {
              std::vector<float> values(std::min(kSlice, size - first));
              file.read(name, first, values);
              sink(values);
            }
          }};
}

TensorsToWrite copies_of(const SafetensorsReader& file) {
  TensorsToWrite tensors;
  for (const std::string& name : file.names()) tensors[name] = copy_of(file, name);
  return tensors;
}

Metadata metadata_with(const SafetensorsReader& file, const std::string& key, const nlohmann::json& value) {
  Metadata metadata = file.metadata();
  metadata.erase("checksum");
  metadata.erase("search");
  metadata[key] = dump_json(value);
  return metadata;
}

}  // namespace

void set_members(const std::string& path, const std::vector<std::string>& others) {
  const SafetensorsReader file(path);
  TensorsToWrite tensors = copies_of(file);
  std::erase_if(tensors, [](const auto& tensor) { return tensor.first.starts_with("member"); });
  const std::deque<Checkpoint> members(others.begin(), others.end());
  for (int number = 0; const Checkpoint& member : members) {
    ++number;
    const ModelParameters parameters(member.model_options(), member.vocabularies());
    for (const Parameter& parameter : parameters.all)
      tensors[member_tensor(number, parameter.name)] = copy_of(member.file(), parameter.name);
  }
  write_safetensors(path, metadata_with(file, "members", others.size() + 1), tensors);
}

void set_search(const std::string& path, const nlohmann::json& search) {
  const SafetensorsReader file(path);
  write_safetensors(path, metadata_with(file, "search", search), copies_of(file));
}

}  // namespace nmt
