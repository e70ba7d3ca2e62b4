#pragma once

#include <string>

#include "nmt/base/log.h"
#include "nmt/text/vocabulary.h"

// OpenNMT's .dict files: a line `word id` for each word, with ids from 1 and perhaps a count after them.
namespace nmt {

// The file may also be a plain list with a word on each line, where the special words stand anywhere or are left out.
[[nodiscard]] Vocabulary read_dictionary(const std::string& path, Log& log);
void write_dictionary(const std::string& path, const Vocabulary& vocabulary);

}  // namespace nmt
