#pragma once

#include <string>

#include "kernels/backend.h"
#include "nmt/base/log.h"
#include "nmt/model/parameter.h"

namespace nmt {

// Copies the vocabulary's vectors from word2vec's or GloVe's text format into the first columns of `embedding`. Words
// that the file lacks keep their values.
void load_word_vectors(const std::string& path, const Vocabulary& vocabulary, const Parameter& embedding,
                       kernels::Backend& backend, Log& log);

}  // namespace nmt
