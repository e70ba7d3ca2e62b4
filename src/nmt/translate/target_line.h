#pragma once

#include "nmt/translate/source_line.h"
#include "nmt/translate/target_sentence.h"

namespace nmt {

// Finishes the translations of a line's sentences, and joins them with the line's own spacing. The line's k-th
// hypothesis is made of each sentence's k-th. `is_unspaced` says that the target's script has no spaces.
[[nodiscard]] TextTranslation assemble_line(SourceLine line, Finishing finishing, const CallOptions& options,
                                            bool is_unspaced);

}  // namespace nmt
