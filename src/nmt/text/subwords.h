#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/unicode/normalisation.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace nmt {

// SentencePiece writes a space as this character.
constexpr std::string_view kSpaceMark = "\u2581";

// A SentencePiece model. Copies share it.
class Subwords {
 public:
  // `origin` names the model in errors.
  Subwords(std::string bytes, const std::string& origin);
  static Subwords load(const std::string& path);

  // Returns the contents of a .model file.
  [[nodiscard]] const std::string& bytes() const { return *bytes_; }
  [[nodiscard]] int size() const;

  // A run of characters that the model lacks comes back as one token, which is no piece.
  [[nodiscard]] std::vector<std::string> split(std::string text, TextRules rules) const;
  [[nodiscard]] std::string join(const std::vector<std::string>& pieces) const;
  // Returns for each piece how many bytes of the joined text are spelled by then, without a space that would end them.
  [[nodiscard]] std::vector<std::size_t> piece_ends(const std::vector<std::string>& pieces) const;

  [[nodiscard]] bool is_piece(std::string_view token) const;
  // A byte piece such as <0xC3> stands for its byte, and not for its characters.
  [[nodiscard]] bool is_byte(std::string_view token) const;
  // Returns the pieces that cannot be cut into others: characters, bytes and user-defined symbols. A vocabulary that
  // has them all can spell whatever the model can.
  [[nodiscard]] std::vector<std::string> alphabet() const;

  // Returns this model with the pieces added that it lacks. The new ones rank last, so the model cuts text as before,
  // and then joins neighbours where a new piece spells them.
  [[nodiscard]] Subwords with_pieces(const std::vector<std::string>& pieces) const;
  [[nodiscard]] Subwords with_pieces_of(const Subwords& other) const;

  bool operator==(const Subwords& other) const { return bytes() == other.bytes(); }

 private:
  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
  bool can_spell_space_mark_ = false;
};

}  // namespace nmt
