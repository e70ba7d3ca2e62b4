#pragma once

#include <string>

#include "nmt/base/log.h"
#include "nmt/document/glossary.h"

namespace nmt {

// Reads the first two columns of a table, or those that its header calls the source and the target. Its cells lie
// between tabs, |||, semicolons or commas. It skips a header, comments, and rows that have no target yet.
[[nodiscard]] Glossary read_glossary(const std::string& path, Log& log);

}  // namespace nmt
