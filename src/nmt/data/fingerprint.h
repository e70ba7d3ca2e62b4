#pragma once

#include <fmt/format.h>
#include <xxhash.h>

#include <memory>
#include <span>
#include <string>

namespace nmt {

// A hash of a corpus's arrays: the line numbers, then each side's words, ends and any labels. Checkpoints store it.
class Fingerprint {
 public:
  Fingerprint() { XXH3_64bits_reset_withSeed(state_.get(), hash_); }

  // An array may come in pieces.
  void add(std::span<const std::byte> piece) { XXH3_64bits_update(state_.get(), piece.data(), piece.size()); }
  void end_array() {
    hash_ = XXH3_64bits_digest(state_.get());
    XXH3_64bits_reset_withSeed(state_.get(), hash_);
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  XXH64_hash_t hash_ = 0;
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_{XXH3_createState(), XXH3_freeState};
};

}  // namespace nmt
