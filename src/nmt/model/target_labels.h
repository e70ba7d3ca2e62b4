#pragma once

#include "nmt/data/batch.h"

// A target of n words takes n + 1 steps. With the time shift, a word's labels come one step after the word:
//
//   step            0      1    2         n
//   reads word      <s>    w1   w2   ...  wn
//   reads label     </s>   <s>  f1   ...  f(n-1)
//   predicts word   w1     w2   w3   ...  </s>
//   predicts label  <s>    f1   f2   ...  fn
//
// Without it, labels move with their words.
namespace nmt {

struct TargetLabels {
  int features = 0;
  bool shifted = true;

  [[nodiscard]] WordId first_read() const { return shifted ? kEos : kBos; }

  [[nodiscard]] WordId predicted(const Example& example, int step, int feature) const {
    const int word = shifted ? step - 1 : step;
    return word < 0 ? kBos : word < std::ssize(example.target) ? example.labels_of(1, word, features)[feature] : kEos;
  }

  [[nodiscard]] WordId read(const Example& example, int step, int feature) const {
    return step == 0 ? first_read() : predicted(example, step - 1, feature);
  }
};

}  // namespace nmt
