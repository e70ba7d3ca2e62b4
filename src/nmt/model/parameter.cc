#include "nmt/model/parameter.h"

#include <algorithm>
#include <utility>

namespace nmt {

Parameter* ParameterList::Module::declare(std::string_view name, std::vector<std::int64_t> shape, OptimizerGroup group,
                                          Initializer initializer) const {
  return &list_.parameters_.emplace_back(Parameter{qualified(name), std::move(shape), initializer, group, stage_});
}

ParameterList::Module ParameterList::module(const std::string& name, Stage stage) {
  modules_.push_back(name);
  return {*this, name, stage};
}

bool ParameterList::is_stray(std::string_view tensor) const {
  const std::size_t dot = tensor.find('.');
  return dot != std::string_view::npos && std::ranges::count(modules_, tensor.substr(0, dot)) > 0 &&
         std::ranges::count(parameters_, tensor, &Parameter::name) == 0;
}

std::int64_t ParameterList::count() const {
  std::int64_t total = 0;
  for (const Parameter& parameter : parameters_) total += parameter.size();
  return total;
}

}  // namespace nmt
