#include "profiler/profiler.h"

#include <stdexcept>
#include <string>

namespace nmt::profiler {

Profiler::Profiler() {
  entries_.reserve(kMaxNodes);
  entries_.emplace_back();
}

void Profiler::add(std::initializer_list<std::string_view> path, double seconds) {
  int entry = open_;
  for (const std::string_view name : path) {
    entry = child_of(entry, name);
    charge(entry, seconds);
  }
}

Node Profiler::tree() {
  collect_device_seconds();
  Node root = snapshot(0);
  for (const Node& child : root.children) root.seconds += child.seconds;
  return root;
}

void Profiler::reset() {
  collect_device_seconds();
  for (Entry& entry : entries_) {
    entry.seconds = 0;
    entry.calls = 0;
  }
}

int Profiler::child_of(int parent, std::string_view name) {
  int* link = &entries_[parent].first_child;
  for (; *link != kNone; link = &entries_[*link].next_sibling) {
    if (entries_[*link].name == name) return *link;
  }
  if (entries_.size() == kMaxNodes) {
    throw std::length_error("profiler: scope '" + std::string(name) + "' is past the limit of " +
                            std::to_string(kMaxNodes) + " call paths");
  }
  *link = static_cast<int>(entries_.size());
  entries_.push_back({.name = name, .parent = parent});  // within the reserved capacity, so `link` stays valid
  return *link;
}

void Profiler::charge(int entry, double seconds) noexcept {
  entries_[entry].seconds += seconds;
  ++entries_[entry].calls;
}

void Profiler::collect_device_seconds() {
  if (clock_ == nullptr) return;
  const std::vector<double> seconds = clock_->take_seconds();
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) entries_[entry].seconds += seconds.at(entry);
}

Node Profiler::snapshot(int entry) const {
  Node node{std::string(entries_[entry].name), entries_[entry].seconds, entries_[entry].calls, {}};
  for (int child = entries_[entry].first_child; child != kNone; child = entries_[child].next_sibling) {
    node.children.push_back(snapshot(child));
  }
  return node;
}

Scope::Scope(Profiler* profiler, std::string_view name) : profiler_(profiler) {
  if (profiler_ == nullptr) return;
  profiler_->open_ = profiler_->child_of(profiler_->open_, name);
  if (profiler_->clock_ != nullptr) profiler_->clock_->enter(profiler_->open_, name);
  start_ = std::chrono::steady_clock::now();
}

Scope::~Scope() {
  if (profiler_ == nullptr) return;
  if (profiler_->clock_ != nullptr) {
    profiler_->clock_->leave();
    profiler_->charge(profiler_->open_, 0);
  } else {
    profiler_->charge(profiler_->open_,
                      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }
  profiler_->open_ = profiler_->entries_[profiler_->open_].parent;
}

}  // namespace nmt::profiler
