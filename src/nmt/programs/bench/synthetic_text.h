#pragma once

#include <string>

namespace nmt {

// Writes parallel text that costs what real text does, and means nothing. Lengths are log-normal with a mean near 22
// and at most 50, a target is about as long as its source, and words follow Zipf's law. Each side has exactly `words`
// different ones. It is the same on every run.
void write_synthetic_text(const std::string& source_path, const std::string& target_path, int pairs, int words);

}  // namespace nmt
