#include "nmt/text/vocabulary.h"

namespace nmt {

Vocabulary::Vocabulary() {
  for (const std::string_view word : kSpecialWords) {
    table_->words.emplace_back(word);
    table_->ids.emplace(word, kUnknown);
  }
}

WordId Vocabulary::add(std::string_view word) {
  if (const auto found = table_->ids.find(word); found != table_->ids.end()) return found->second;
  if (table_.use_count() > 1) table_ = std::make_shared<Table>(*table_);
  table_->ids.emplace(word, size());
  table_->words.emplace_back(word);
  return size() - 1;
}

WordId Vocabulary::id(std::string_view word) const {
  const auto found = table_->ids.find(word);
  return found == table_->ids.end() ? kUnknown : found->second;
}

std::vector<std::string> Vocabulary::to_tokens(std::span<const WordId> ids) const {
  std::vector<std::string> tokens;
  for (const WordId id : ids) tokens.push_back(words()[id]);
  return tokens;
}

}  // namespace nmt
