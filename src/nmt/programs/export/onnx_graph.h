#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "nmt/checkpoint/safetensors.h"

namespace nmt {

// Builds a graph of ONNX's opset 13. A value is known by its name, which each call makes up and returns.
class OnnxGraph {
 public:
  using Value = std::string;
  using Values = std::vector<Value>;
  using Attributes = std::vector<std::pair<std::string, std::variant<std::int64_t, std::string>>>;
  using Sizes = std::vector<std::variant<std::int64_t, std::string>>;  // A size that varies has a name.

  enum class Type : std::uint8_t { fp32 = 1, int64 = 7 };  // These are the numbers of onnx.proto.

  Value input(const std::string& name, Type type, const Sizes& sizes);
  void output(const std::string& name, const Value& value, const Sizes& sizes);

  Value floats(const Shape& shape, const std::vector<float>& values);
  Value integers(const std::vector<std::int64_t>& values);

  Values operation(const char* type, const Values& inputs, const Attributes& attributes, int outputs);
  Value operator()(const char* type, const Values& inputs, const Attributes& attributes = {}) {
    return operation(type, inputs, attributes, 1)[0];
  }

  Value reshape(const Value& value, const Shape& shape) { return (*this)("Reshape", {value, integers(shape)}); }
  // These two work on the columns of matrices.
  Value join(const Values& parts) { return (*this)("Concat", parts, {{"axis", 1}}); }
  Value columns(const Value& matrix, std::int64_t first, std::int64_t count) {
    return (*this)("Slice", {matrix, integers({first}), integers({first + count}), integers({1})});
  }

  // Returns the contents of a .onnx file.
  [[nodiscard]] std::string model(const std::string& name) const;

 private:
  Value constant(const Shape& shape, Type type, std::string_view bytes);

  std::string fields_;  // These are the fields of a GraphProto, in any order.
  int values_ = 0;
};

}  // namespace nmt
