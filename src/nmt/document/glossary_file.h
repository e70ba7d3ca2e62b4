#pragma once

#include <string>

#include "nmt/base/log.h"
#include "nmt/document/glossary.h"

namespace nmt {

// Reads the first two columns of a table, whose cells lie between tabs, |||, semicolons or commas. It skips a header,
// comments, and rows that have no target yet.
[[nodiscard]] Glossary read_glossary(const std::string& path, Log& log);

}  // namespace nmt
