#include "nmt/trace/placement.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "nmt/base/strings.h"

namespace nmt::trace {
namespace {

constexpr int kNoModule = PathTree::kRoot;

bool computes_a_loss(std::string_view name) {
  constexpr std::array<std::string_view, 4> kMarks{"_loss", "cross_entropy", "kl_div", "log_softmax"};
  return name.starts_with("aten::") &&
         std::ranges::any_of(kMarks, [&](std::string_view mark) { return name.find(mark) != std::string_view::npos; });
}

}  // namespace

Placement::Placement(Events& events, PathTree& tree, int top) : names_(events.names), tree_(tree), top_(top) {
  // A launch at the very start of an operator is inside it, however long the launch takes.
  const auto order = [](const Span& span) { return std::tuple(span.begin, span.role == Role::launch, -span.end); };
  bool has_modules = false;
  for (Lane& lane : events.lanes) {
    std::ranges::stable_sort(lane.spans, {}, order);
    has_attributes_ = has_attributes_ || std::ranges::count(lane.spans, Role::attribute, &Span::role) > 0;
    has_modules = has_modules || std::ranges::count(lane.spans, Role::module, &Span::role) > 0;
  }
  if (!has_attributes_ && !has_modules) return;
  for (const Lane& lane : events.lanes) find_makers(lane);
}

// Several forward operators can have one sequence number. The last to start made autograd's node.
void Placement::find_makers(const Lane& lane) {
  std::unordered_map<std::int64_t, Maker>& makers = makers_[lane.process];
  std::vector<std::pair<Nanoseconds, Place>> open;
  for (const Span& span : lane.spans) {
    while (!open.empty() && open.back().first <= span.begin) open.pop_back();
    Place place = open.empty() ? Place{} : open.back().second;
    place.module = module_of(span, place);
    if (is_operator(span.role)) place.operator_name = span.name;
    if (span.role == Role::forward && span.link != kNoLink) {
      const auto [maker, is_new] = makers.try_emplace(span.link);
      if (is_new || span.begin >= maker->second.begin) maker->second = {span.begin, place.module};
    }
    open.emplace_back(span.end, place);
  }
}

int Placement::attribute_module(int name) {
  const auto [known, is_new] = attribute_modules_.try_emplace(name, kNoModule);
  if (!is_new) return known->second;
  for (const std::string_view part : split_at(names_[name], '.'))
    known->second = modules_.child(known->second, names_.number_of(part));
  return known->second;
}

int Placement::module_of(const Span& span, const Place& around) {
  if (span.role == Role::attribute) return attribute_module(span.name);
  if (span.role == Role::module && !has_attributes_) return modules_.child(around.module, span.name);
  // A loss is usually computed outside the model, or at the end of the model's own forward method.
  const bool is_outermost = span.role == Role::forward && around.operator_name == kNoOperator;
  const bool is_outside = around.module == kNoModule || names_[modules_[around.module].name] == "(model)";
  if (has_attributes_ && is_outermost && is_outside && computes_a_loss(names_[span.name]))
    return modules_.child(kNoModule, names_.number_of("criterion"));
  return around.module;
}

int Placement::module_node(int parent, int module, bool is_backward) {
  const PathTree::Entry entry = modules_[module];
  if (entry.parent != kNoModule) return tree_.child(module_node(parent, entry.parent, is_backward), entry.name);
  return child(tree_.child(parent, entry.name), is_backward ? "bwd" : "fwd");
}

// AccumulateGrad has no sequence number, but autograd runs it right after the operator that gave it its gradient.
int Placement::parent_of_backward(const Span& span, Place& place, const Lane& lane) {
  if (span.link != kNoLink) {
    const std::unordered_map<std::int64_t, Maker>& makers = makers_[lane.process];
    const auto maker = makers.find(span.link);
    last_backward_module_ = maker == makers.end() ? kNoModule : maker->second.module;
  }
  place.module = last_backward_module_;
  place.is_backward = true;
  // On a GPU the backward pass has a thread of its own, but is no other run.
  const bool is_outermost = tree_[place.node].depth == 1;
  if (place.module != kNoModule)
    return module_node(has_attributes_ || is_outermost ? top_ : place.node, place.module, true);
  if (has_attributes_) return child(top_, "other");
  return is_outermost ? child(top_, "backward") : place.node;
}

int Placement::parent_outside_modules(const Span& span, const Place& around) {
  const std::string& name = names_[span.name];
  if (around.operator_name != kNoOperator) return around.node;
  if (name.starts_with("Optimizer.") && names_[tree_[around.node].name] != "optimizer") return child(top_, "optimizer");
  if (name.starts_with("enumerate(DataLoader)")) return child(top_, "batching");
  return around.node == top_ && span.role != Role::annotation ? child(top_, "other") : around.node;
}

Place Placement::place(const Span& span, const Place& around, const Lane& lane) {
  if (span.role == Role::module && has_attributes_) return around;
  Place place = around;
  place.module = module_of(span, around);
  if (is_operator(span.role)) place.operator_name = span.name;
  // Gradient checkpointing can run a whole backward pass inside one backward operator.
  const bool is_nested_pass = has_attributes_ && names_[span.name].starts_with("autograd::engine::");
  if (span.role == Role::attribute) {
    place.node = module_node(top_, place.module, around.is_backward);
  } else if (span.role == Role::module && around.module == kNoModule) {
    place.node = module_node(around.node, place.module, around.is_backward);
  } else if (span.role == Role::backward && (!around.is_backward || is_nested_pass)) {
    place.node = tree_.child(parent_of_backward(span, place, lane), span.name);
  } else if (has_attributes_ && place.module != around.module) {
    place.node = tree_.child(module_node(top_, place.module, around.is_backward), span.name);
  } else if (around.node == top_ && (span.name == tree_[top_].name || names_[span.name] == "valid")) {
    place.node = tree_.child(PathTree::kRoot, span.name);  // These two stand side by side, as in a record.
  } else {
    const bool is_outside = has_attributes_ && place.module == kNoModule;
    place.node = tree_.child(is_outside ? parent_outside_modules(span, around) : around.node, span.name);
  }
  return place;
}

}  // namespace nmt::trace
