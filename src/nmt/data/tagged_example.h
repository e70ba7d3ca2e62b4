#pragma once

#include <span>

#include "nmt/data/batch.h"

namespace nmt {

// Returns the example with tags after its source. Under any features, a tag has the label <s>.
[[nodiscard]] Example with_tags(Example example, std::span<const WordId> tags);

}  // namespace nmt
