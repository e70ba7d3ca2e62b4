#include "nmt/programs/export/onnx_graph.h"

#include "nmt/base/protobuf.h"
#include "nmt/base/system.h"

// The fields' numbers are those of onnx.proto, and each function names the message that it encodes.
namespace nmt {
namespace {

std::string value_info_proto(const std::string& name, OnnxGraph::Type type, const OnnxGraph::Sizes& sizes) {
  std::string shape;
  for (const auto& size : sizes)
    shape += proto_field(1, std::visit([&](const auto& value) { return proto_field(size.index() + 1, value); }, size));
  const std::string tensor = proto_field(1, static_cast<std::int64_t>(type)) + proto_field(2, shape);
  return proto_field(1, name) + proto_field(2, proto_field(1, tensor));
}

std::string attribute_proto(const OnnxGraph::Attributes::value_type& attribute) {
  const auto& [name, value] = attribute;
  const auto kind = static_cast<std::int64_t>(value.index());  // An integer comes just before a text in both lists.
  return proto_field(1, name) + std::visit([&](const auto& one) { return proto_field(3 + kind, one); }, value) +
         proto_field(20, 2 + kind);
}

std::string node_proto(const std::string& type, const OnnxGraph::Values& inputs, const OnnxGraph::Values& outputs,
                       const OnnxGraph::Attributes& attributes) {
  std::string node = proto_field(4, type);
  for (const std::string& name : inputs) node += proto_field(1, name);
  for (const std::string& name : outputs) node += proto_field(2, name);
  for (const auto& attribute : attributes) node += proto_field(5, attribute_proto(attribute));
  return node;
}

template <class Number>
std::string_view raw_data(const std::vector<Number>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)};
}

}  // namespace

OnnxGraph::Value OnnxGraph::input(const std::string& name, Type type, const Sizes& sizes) {
  fields_ += proto_field(11, value_info_proto(name, type, sizes));
  return name;
}

void OnnxGraph::output(const std::string& name, const Value& value, const Sizes& sizes) {
  fields_ += proto_field(1, node_proto("Identity", {value}, {name}, {}));
  fields_ += proto_field(12, value_info_proto(name, Type::fp32, sizes));
}

OnnxGraph::Value OnnxGraph::constant(const Shape& shape, Type type, std::string_view bytes) {
  const Value name = "constant" + std::to_string(++values_);
  std::string tensor_proto = proto_field(2, static_cast<std::int64_t>(type)) + proto_field(8, name);
  for (const std::int64_t size : shape) tensor_proto += proto_field(1, size);
  fields_ += proto_field(5, tensor_proto + proto_field(9, std::string(bytes)));
  return name;
}

OnnxGraph::Value OnnxGraph::floats(const Shape& shape, const std::vector<float>& values) {
  return constant(shape, Type::fp32, raw_data(values));
}

OnnxGraph::Value OnnxGraph::integers(const std::vector<std::int64_t>& values) {
  return constant({std::ssize(values)}, Type::int64, raw_data(values));
}

OnnxGraph::Values OnnxGraph::operation(const char* type, const Values& inputs, const Attributes& attributes,
                                       int outputs) {
  Values results;
  for (int i = 0; i < outputs; ++i) results.push_back(type + std::to_string(++values_));
  fields_ += proto_field(1, node_proto(type, inputs, results, attributes));
  return results;
}

std::string OnnxGraph::model(const std::string& name) const {
  constexpr std::int64_t kIrVersion = 7;
  constexpr std::int64_t kOpset = 13;
  return proto_field(1, kIrVersion) + proto_field(2, std::string("nmt")) + proto_field(3, std::string(version())) +
         proto_field(8, proto_field(2, kOpset)) + proto_field(7, fields_ + proto_field(2, name));
}

}  // namespace nmt
