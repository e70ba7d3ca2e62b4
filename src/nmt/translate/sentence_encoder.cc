#include "nmt/translate/sentence_encoder.h"

#include <algorithm>

#include "nmt/text/marks.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

std::vector<TokenRole> find_roles(const Vocabularies& vocabularies) {
  const std::vector<std::string>& tokens = vocabularies.target.words();
  const std::optional<Subwords>& subwords = vocabularies.target_segmenter.subwords;
  // Where the pieces mark the ends of words, a term's last piece has ended its word already.
  const bool marks_starts = subwords && std::ranges::none_of(tokens, [](const std::string& piece) {
                              return !piece.starts_with(kSpaceMark) && piece.ends_with(kSpaceMark);
                            });
  std::vector<TokenRole> roles(tokens.size());
  for (std::size_t id = kSpecialCount; id < tokens.size(); ++id) {
    const std::string& token = tokens[id];
    if (marks_starts && (is_word_character(first_character(token)) || subwords->is_byte(token))) {
      roles[id] = TokenRole::continues_word;
    } else if (const int last = last_character(token); last == '.' || last == '!' || last == '?' || last == U'。') {
      roles[id] = TokenRole::ends_sentence;
    }
  }
  return roles;
}

// Tokenises text that a translation must hold, so that the tokens spell exactly that text.
TokenizedText tokenize_forced(const std::string& text, const Vocabularies& vocabularies) {
  TokenizedText forced = tokenize_target_words(text, vocabularies);
  const std::string written = join_words(split_words(text));
  if (forced.text.empty() || vocabularies.target_segmenter.join(forced.tokens) == written) return forced;
  // The text rules or the subword model's have rewritten the text, or it was cut. A token that is no piece is spelled
  // as it is.
  if (forced.ids.empty()) forced.ids = {kUnknown};
  forced.tokens.assign(forced.ids.size(), "");
  forced.tokens[0] = vocabularies.target_segmenter.cuts_words() ? ' ' + written : written;
  return forced;
}

// SentencePiece puts a space before any text, which a script without spaces has only at the start of a sentence.
void drop_leading_space(TokenizedText& term, const Vocabulary& vocabulary) {
  if (!is_unspaced(first_character(term.text)) || !term.tokens[0].starts_with(kSpaceMark)) return;
  const std::string rest = term.tokens[0].substr(kSpaceMark.size());
  if (rest.empty()) {
    term.tokens.erase(term.tokens.begin());
    term.ids.erase(term.ids.begin());
  } else if (vocabulary.has(rest)) {
    term.tokens[0] = rest;
    term.ids[0] = vocabulary.id(rest);
  }
}

// A word stands in only between spaces, since it would otherwise fall into other pieces.
std::vector<Edit> edits_of(const Sentence& sentence, std::span<const StandIn* const> stand_ins, bool are_marks) {
  std::vector<Edit> edits = sentence.spelling.edits;
  for (std::size_t i = 0; i < stand_ins.size(); ++i) {
    if (stand_ins[i] == nullptr) continue;
    const Slot& slot = sentence.slots[i];
    std::erase_if(edits, [&](const Edit& edit) { return edit.begin < slot.end && slot.begin < edit.end; });
    const bool touches_word = is_word_character(first_character(std::string_view(sentence.text).substr(slot.end)));
    edits.push_back(
        {slot.range(), are_marks ? stand_ins[i]->source : ' ' + stand_ins[i]->source + (touches_word ? " " : "")});
  }
  std::ranges::sort(edits, {}, &Edit::begin);
  return edits;
}

std::vector<int> word_offsets_of(const MaskedText& masked) {
  std::vector<int> offsets;
  bool follows_space = true;
  for_each_character(masked.text, [&](std::string_view bytes, int code) {
    if (std::exchange(follows_space, is_white_space(code)) && !follows_space)
      offsets.push_back(static_cast<int>(masked.origins[bytes.data() - masked.text.data()]));
  });
  return offsets;
}

}  // namespace

SentenceEncoder::SentenceEncoder(const Vocabularies& vocabularies) : vocabularies_(vocabularies) {
  if (!has_marks(vocabularies)) return;
  for (const std::string_view mark : kMarks) marks_.push_back(vocabularies.target.id(mark));
}

void SentenceEncoder::encode(Sentence& sentence, const PreparedCall& call) {
  const std::vector<const StandIn*> stand_ins = choose_stand_ins(sentence);
  MaskedText masked = mask(sentence.text, sentence.hidden, edits_of(sentence, stand_ins, !marks_.empty()));
  masked.text.insert(0, sentence.tags);
  masked.origins.insert(masked.origins.begin(), sentence.tags.size(), 0);
  for (TakenSpan& span : masked.spans) span.offset += span.offset > 0 ? sentence.tags.size() : 0;
  // The tokens that the sentence comes with lack its tags and its slots.
  if (masked.text != sentence.source.text)
    sentence.source = tokenize_source(sentence.labelled.empty() ? masked.text : sentence.labelled, vocabularies_);
  if (call.options.output_alignment) sentence.word_offsets = word_offsets_of(masked);
  locate(masked, sentence);
  set_constraints(stand_ins, sentence);
}

// Returns each slot's stand-in, or null.
std::vector<const StandIn*> SentenceEncoder::choose_stand_ins(Sentence& sentence) {
  std::vector<const StandIn*> chosen;
  const auto find_free = [&](const std::vector<StandIn>& candidates) -> const StandIn* {
    const auto found = std::ranges::find_if(candidates, [&](const StandIn& one) {
      const auto has_it = [&](const std::string& text) { return text.find(one.source) != std::string::npos; };
      return std::ranges::count(chosen, &one) == 0 && !has_it(sentence.text) && !has_it(sentence.prefix) &&
             std::ranges::none_of(sentence.slots, has_it, &Slot::text);
    });
    return found != candidates.end() ? &*found : nullptr;
  };
  std::vector<Slot> kept;
  for (Slot& slot : sentence.slots) {
    const StandIn* stand_in = nullptr;
    if (slot.reading == Slot::Reading::stand_in) {
      if (!stand_ins_) stand_ins_.emplace(vocabularies_);
      if (slot.kind == Slot::Kind::number || (slot.text.starts_with('%') && slot.text.ends_with('d')))
        stand_in = find_free(stand_ins_->numbers);
      if (stand_in == nullptr) stand_in = find_free(stand_ins_->words);
    }
    if (slot.reading == Slot::Reading::stand_in && stand_in == nullptr) {
      if (slot.kind != Slot::Kind::term) {
        sentence.hide(slot.range());
        continue;
      }
      slot.reading = Slot::Reading::forced;
    }
    kept.push_back(slot);
    chosen.push_back(stand_in);
  }
  sentence.slots = std::move(kept);
  return chosen;
}

void SentenceEncoder::set_constraints(std::span<const StandIn* const> stand_ins, Sentence& sentence) {
  Constraints& constraints = sentence.constraints;
  constraints = {.reserved = marks_, .sample_key = constraints.sample_key};
  if (!sentence.prefix.empty()) {
    TokenizedText prefix = tokenize_forced(sentence.prefix, vocabularies_);
    constraints.prefix = std::move(prefix.ids);
    sentence.prefix_tokens = std::move(prefix.tokens);
  }
  for (std::size_t i = 0; i < stand_ins.size(); ++i) {
    Slot& slot = sentence.slots[i];
    if (slot.reading == Slot::Reading::as_written) continue;
    if (stand_ins[i] != nullptr) {
      const WordId word = stand_ins[i]->target;
      if (marks_.empty()) constraints.reserved.push_back(word);
      constraints.terms.push_back({word});
      slot.tokens = {vocabularies_.target.words()[word].starts_with(kSpaceMark) ? ' ' + slot.text : slot.text};
    } else {
      TokenizedText term = tokenize_forced(slot.text, vocabularies_);
      if (term.ids.empty()) term = {.text = slot.text, .tokens = {slot.text}, .ids = {kUnknown}};
      drop_leading_space(term, vocabularies_.target);
      constraints.terms.push_back(std::move(term.ids));
      slot.tokens = std::move(term.tokens);
    }
  }
  if (constraints.terms.empty()) return;
  if (roles_.empty()) roles_ = find_roles(vocabularies_);
  constraints.roles = roles_;
}

// Only what is placed by attention needs to know its tokens.
void SentenceEncoder::locate(const MaskedText& masked, Sentence& sentence) const {
  sentence.spans = masked.spans;
  sentence.capitals.clear();
  const std::size_t all = sentence.source.ids.size();
  if (!sentence.needs_attention()) return;
  const auto tokens_before = [&](std::size_t offset) {
    return static_cast<int>(std::min(tokenize_source(masked.text.substr(0, offset), vocabularies_).ids.size(), all));
  };
  const auto tokens_of = [&](TextRange range) {
    const int first = tokens_before(masked.offset_of(range.begin));
    return TokenRange{first, std::max(first, tokens_before(masked.offset_of(range.end)))};
  };
  for (int before = 0; TakenSpan & span : sentence.spans)
    span.tokens_before = before = std::max(before, tokens_before(span.offset));
  for (const TextRange run : sentence.spelling.capitals) sentence.capitals.push_back(tokens_of(run));
  for (Slot& slot : sentence.slots) slot.source = tokens_of(slot.range());
}

}  // namespace nmt
