#pragma once

#include <vector>

#include "nmt/model/embedding.h"

namespace nmt {

// The target embedding of a split model. A rank borrows the rows of its batch's words from the ranks that hold them,
// and hands their gradient back. Every rank must make each call, even if it has no words.
class SplitEmbedding {
 public:
  // No rank asks for more than `max_words` distinct words at once.
  SplitEmbedding(const ExecutionContext& context, Ranks& ranks, Parameter& table, int max_words);

  // The decoder reads this in the place of the table. It holds the rows that were last borrowed.
  [[nodiscard]] Parameter& excerpt() { return excerpt_; }

  void borrow(std::vector<WordId> words);
  // Under tied embeddings the generator's gradient must be there already, since this adds to it.
  void return_gradient(Write write);

 private:
  // Cuts values that come `width` for each borrowed word into a message for each owner.
  template <typename T>
  [[nodiscard]] std::vector<std::string_view> by_owner(const std::vector<T>& values, int width) const;

  ExecutionContext context_;
  Ranks& ranks_;
  Parameter& table_;
  Embedding shard_;
  Parameter excerpt_;
  std::vector<std::vector<WordId>> lent_;  // Each rank has borrowed these rows of this one's shard.
};

}  // namespace nmt
