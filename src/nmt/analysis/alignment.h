#pragma once

#include <cstddef>
#include <vector>

#include "nmt/profile/record.h"

// These functions bring the trees of different programs into one shape, so that a path means the same in each.
namespace nmt {

// Whether the tree has its generator under decoder.bwd.
[[nodiscard]] bool nests_output_layer(const profiler::Node& tree);

// Returns the epochs' trees. If one has the generator and the criterion under decoder.bwd, as nmt and OpenNMT do, then
// all have. A trace's main node takes the name of the first tree's.
[[nodiscard]] std::vector<profiler::Node> aligned_trees(const std::vector<const EpochProfile*>& epochs);

// Returns the nodes that at least `needed` of the trees have, in the one order that every view uses.
[[nodiscard]] profiler::Node shared_outline(const std::vector<profiler::Node>& trees, std::size_t needed);

// Puts each node's children into the order of an outline that has them all.
void arrange(profiler::Node& tree, const profiler::Node& outline);

// Takes the generator and the criterion out of the decoder, which is renamed to say so, and makes their sum its
// sibling. Then no two children of `train` overlap with the output layer.
void lift_output_layer(profiler::Node& tree);

}  // namespace nmt
