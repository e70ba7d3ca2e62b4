#include "nmt/text/subwords.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <cmath>

#include "nmt/base/errors.h"
#include "nmt/base/protobuf.h"
#include "nmt/base/strings.h"
#include "nmt/io/file.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// SentencePiece reads a U+2581 in the text as a space. So that character goes in as a control character, which
// normalised text never holds, and comes out as its own three bytes.
constexpr std::string_view kStandIn = "\x01";
constexpr std::string_view kStandInPiece = "<0x01>";

void check_pieces(const sentencepiece::util::Status& status) {
  if (!status.ok()) throw Error("SentencePiece failed: {}", status.ToString());
}

// Text with single spaces between its words and none around them. A model with a piece for every byte could otherwise
// spell a line's end, which would shift the output's lines.
struct SpacedText {
  void append(std::string_view part) {
    for (const char letter : part) {
      const bool is_blank = is_ascii_space(letter) || letter == '\0';
      if (!is_blank && follows_blank && !text.empty()) text += ' ';
      if (!is_blank) text += letter;
      follows_blank = is_blank;
    }
  }

  std::string text;
  bool follows_blank = false;
};

}  // namespace

Subwords::Subwords(std::string bytes, const std::string& origin)
    : bytes_(std::make_shared<std::string>(std::move(bytes))),
      processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  if (!processor_->LoadFromSerializedProto(*bytes_).ok()) throw Error("{} is not a SentencePiece model", origin);
  can_spell_space_mark_ = std::ranges::count(split(std::string(kStandIn), TextRules::v1), kStandInPiece) > 0;
}

Subwords Subwords::load(const std::string& path) {
  constexpr std::size_t kMaxBytes = 30'000'000;
  File file = File::open(path);
  std::string bytes;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (const std::size_t count = file.read_some(piece.data(), piece.size())) {
    bytes.append(piece, 0, count);
    if (bytes.size() > kMaxBytes) throw Error("{} is past the limit of {} bytes for a subword model", path, kMaxBytes);
  }
  return {std::move(bytes), path};
}

int Subwords::size() const { return processor_->GetPieceSize(); }

std::vector<std::string> Subwords::split(std::string text, TextRules rules) const {
  const bool spells_marks =
      rules >= TextRules::v2 && can_spell_space_mark_ && text.find(kSpaceMark) != std::string::npos;
  for (std::size_t at = 0; spells_marks && (at = text.find(kSpaceMark, at)) != std::string::npos;)
    text.replace(at, kSpaceMark.size(), kStandIn);
  std::vector<std::string> pieces;
  check_pieces(processor_->Encode(text, &pieces));
  if (!spells_marks) return pieces;

  std::vector<std::string> spelled;
  for (std::string& piece : pieces) {
    if (piece == kStandInPiece) {
      spelled.insert(spelled.end(), {"<0xE2>", "<0x96>", "<0x81>"});
    } else {
      spelled.push_back(std::move(piece));
    }
  }
  return spelled;
}

std::string Subwords::join(const std::vector<std::string>& pieces) const {
  std::string text;
  check_pieces(processor_->Decode(pieces, &text));
  SpacedText spaced;
  spaced.append(text);
  return std::move(spaced.text);
}

std::vector<std::size_t> Subwords::piece_ends(const std::vector<std::string>& pieces) const {
  sentencepiece::ImmutableSentencePieceText decoded;
  check_pieces(processor_->Decode(pieces, decoded.mutable_proto()));
  SpacedText spelled;
  std::vector<std::size_t> ends;
  for (const auto& piece : decoded.pieces()) {
    spelled.append(piece.surface());
    ends.push_back(spelled.text.size());
  }
  // An outside model's own rules may rewrite the decoded text. From there on, only the last piece has a known end.
  SpacedText joined;
  joined.append(decoded.text());
  const std::size_t known = std::ranges::mismatch(spelled.text, joined.text).in1 - spelled.text.begin();
  std::ranges::replace_if(ends, [&](std::size_t end) { return end > known; }, 0);
  if (!ends.empty()) ends.back() = joined.text.size();
  return ends;
}

bool Subwords::is_piece(std::string_view token) const {
  const int id = processor_->PieceToId({token.data(), token.size()});
  return !processor_->IsUnknown(id) && !processor_->IsControl(id) && !processor_->IsUnused(id);
}

bool Subwords::is_byte(std::string_view token) const {
  return processor_->IsByte(processor_->PieceToId({token.data(), token.size()}));
}

// A protocol buffer's repeated field grows by whatever is appended to its bytes.
Subwords Subwords::with_pieces(const std::vector<std::string>& pieces) const {
  constexpr unsigned kPiecesField = 1;
  constexpr unsigned kTextField = 1;
  constexpr unsigned kScoreField = 2;
  // The scores of a unigram model are log-probabilities, so the new ones must keep their order in a narrow range.
  constexpr float kScoreStep = 1.0F / 1024;
  float score = 0;
  for (int id = 0; id < size(); ++id) score = std::min(score, processor_->GetScore(id));

  std::string grown = bytes();
  for (const std::string& piece : pieces) {
    if (!processor_->IsUnknown(processor_->PieceToId(piece))) continue;
    score = std::min(score - kScoreStep, std::nextafter(score, -INFINITY));
    grown += proto_field(kPiecesField, proto_field(kTextField, piece) + proto_field(kScoreField, score));
  }
  return {std::move(grown), "the grown subword model"};
}

Subwords Subwords::with_pieces_of(const Subwords& other) const {
  std::vector<std::string> pieces;
  for (int id = 0; id < other.size(); ++id) {
    const std::string& piece = other.processor_->IdToPiece(id);
    if (other.is_piece(piece) && !other.is_byte(piece)) pieces.push_back(piece);
  }
  return with_pieces(pieces);
}

std::vector<std::string> Subwords::alphabet() const {
  std::vector<std::string> pieces;
  for (int id = 0; id < size(); ++id) {
    const std::string& piece = processor_->IdToPiece(id);
    // No text gives a piece that holds a space, and no .dict file could list it.
    if (!is_piece(piece) || piece.find(' ') != std::string::npos || normalise(piece, TextRules::v1) != piece) continue;
    bool can_be_cut = true;
    for_each_character(piece, [&](std::string_view character, int /*code*/) {
      can_be_cut = can_be_cut && character.size() < piece.size() && is_piece(character);
    });
    // The library has no query for user-defined symbols, but gives them and the bytes a score of 0.
    if (!can_be_cut || processor_->GetScore(id) == 0) pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace nmt
