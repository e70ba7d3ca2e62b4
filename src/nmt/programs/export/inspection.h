#pragma once

#include <string>

#include "nmt/checkpoint/checkpoint.h"

namespace nmt {

// Says what a checkpoint holds: its model, its text, the state of its run and its tensors.
[[nodiscard]] std::string describe_checkpoint(const Checkpoint& checkpoint);

// Writes src_embeddings.txt and tgt_embeddings.txt into the folder, with a line for each token in the order of the ids.
void write_embeddings(const Checkpoint& checkpoint, const std::string& folder);

}  // namespace nmt
