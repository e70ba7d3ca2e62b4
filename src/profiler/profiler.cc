#include "profiler/profiler.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#include "profiler/thread_tree.h"

namespace nmt::profiler {
namespace {

// This is only a shortcut past the profiler's own list, so a library with its own copy of this code stays correct.
struct LastUsed {
  std::uint64_t profiler = 0;
  ThreadTree* tree = nullptr;
};
thread_local LastUsed last_used;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> count{0};
  return ++count;
}

// Drops what never ran, sums work upwards, and turns the sum over leading threads into their mean.
void complete(Node& node, double leaders) {
  node.seconds /= leaders;
  for (Node& child : node.children) {
    complete(child, leaders);
    node.work += child.work;
  }
  std::erase_if(node.children,
                [](const Node& child) { return child.calls == 0 && child.children.empty() && !child.work.any(); });
  std::ranges::stable_partition(node.children, [](const Node& child) { return child.name != kWaiting; });
}

}  // namespace

Profiler::Profiler() : id_(next_id()), threads_(kMaxThreads) {}

Profiler::~Profiler() {
  for (const ThreadTree* tree : threads()) delete tree;
}

std::vector<ThreadTree*> Profiler::threads() const {
  std::vector<ThreadTree*> trees;
  for (int i = 0; i < std::min(thread_count_.load(), kMaxThreads); ++i) {
    if (ThreadTree* tree = threads_[i]) trees.push_back(tree);
  }
  return trees;
}

ThreadTree& Profiler::this_thread() { return last_used.profiler == id_ ? *last_used.tree : find_this_thread(); }

// A new thread that gets the id of an ended one takes over its tree, so short-lived threads do not add up.
[[gnu::noinline]] ThreadTree& Profiler::find_this_thread() {
  for (int i = 0; i < std::min(thread_count_.load(), kMaxThreads); ++i) {
    ThreadTree* tree = threads_[i];
    if (tree != nullptr && tree->owner() == std::this_thread::get_id()) return *(last_used = {id_, tree}).tree;
  }
  const int lane = thread_count_++;
  if (lane >= kMaxThreads) throw std::length_error("profiler: past the limit of threads");
  threads_[lane] = new ThreadTree(trace_, lane);
  return *(last_used = {id_, threads_[lane]}).tree;
}

void Profiler::count(Work work, std::initializer_list<std::string_view> path) { this_thread().count(path, work); }

Node Profiler::tree() {
  if (clock_ != nullptr) clock_->finish();
  const std::vector<ThreadTree*> trees = threads();
  Node root;
  for (const ThreadTree* thread : trees) thread->add_to(root);
  for (Node& node : root.children) {
    const auto leaders = std::ranges::count_if(trees, [&](const ThreadTree* tree) { return tree->leads(node.name); });
    complete(node, std::max<double>(leaders, 1));
    root.seconds += node.seconds;
  }
  std::erase_if(root.children, [](const Node& node) { return node.calls == 0 && node.children.empty(); });
  return root;
}

void Profiler::reset() {
  if (clock_ != nullptr) clock_->finish();
  for (ThreadTree* thread : threads()) thread->reset();
}

void Profiler::set_clock(DeviceClock* clock) { this_thread().set_clock(clock_ = clock); }

void Profiler::report(const DeviceScope& scope, const DeviceTimes& times) { this_thread().report(scope, times); }

Scope::Open Scope::enter(Profiler& profiler, std::string_view name) {
  ThreadTree& tree = profiler.this_thread();
  return {&tree, tree.enter(name)};
}

void Scope::leave(Open open) noexcept { open.tree->leave(open.begin); }

Region::Region(Profiler* profiler, int threads) : profiler_(threads > 1 ? profiler : nullptr), threads_(threads) {
  if (profiler_ == nullptr) return;
  starter_ = &profiler_->this_thread();
  node_ = starter_->place().node;
  weight_ = starter_->place().weight / threads;
  waiting_ = starter_->child_of(node_, kWaiting);
  begin_ = now();
}

Region::~Region() {
  if (profiler_ != nullptr) starter_->end_region(waiting_, threads_, now() - begin_, busy_);
}

Region::Worker::Worker(Region& region) : region_(region) {
  if (region.profiler_ == nullptr) return;
  tree_ = &region.profiler_->this_thread();
  outer_node_ = tree_->place().node;
  outer_weight_ = tree_->place().weight;
  tree_->move_to({tree_->mirror(*region.starter_, region.node_), region.weight_});
  begin_ = now();
}

Region::Worker::~Worker() {
  if (tree_ == nullptr) return;
  const Nanoseconds end = now();
  region_.busy_ += end - begin_;
  if (tree_ != region_.starter_) tree_->trace_share(begin_, end);
  tree_->move_to({outer_node_, outer_weight_});
}

}  // namespace nmt::profiler
