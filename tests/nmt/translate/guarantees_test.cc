#include <fmt/ranges.h>

#include <map>
#include <random>

#include "kernels/cpu/cpu_backend.h"
#include "nmt/text/marks.h"
#include "nmt/text/subword_training.h"
#include "nmt/translate/span_placement.h"
#include "nmt/translate/text_translator.h"
#include "nmt/unicode/letter_case.h"
#include "support/files.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

constexpr std::array kPlainWords{"the", "red", "dog", "sees", "a", "cat", "and", "runs", ",", "home"};

constexpr std::array kBreaks{"runs. The", "runs.\n  - The", "RUNS HOME", "dog’s"};

// Each side can also spell tags and placeholders, so that an untrained model writes some of its own.
Vocabularies guarantee_vocabularies(bool with_subwords, bool with_marks) {
  const std::string text =
      fmt::format("{} . The <b> </b> <i> %s {{0}} big bone Rome 12 7", fmt::join(kPlainWords, " "));
  Vocabularies vocabularies;
  if (with_subwords) vocabularies.source_segmenter.subwords = train_subwords({text}, {40, SubwordType::bpe});
  for (const std::string& token : vocabularies.source_segmenter.split(text, TextRules::latest))
    vocabularies.source.add(token);
  if (const std::optional<Subwords>& subwords = vocabularies.source_segmenter.subwords) {
    for (const std::string& piece : subwords->alphabet()) vocabularies.source.add(piece);
  }
  vocabularies.target = vocabularies.source;
  vocabularies.target_segmenter = vocabularies.source_segmenter;
  if (with_marks) add_marks(vocabularies);
  return vocabularies;
}

// A random line, with what its translation must hold.
class RandomLine {
 public:
  RandomLine(std::mt19937& random, const std::vector<Term>& terms) : random_(random), terms_(terms) {
    add_span("%s");
    add_phrase(0, "");
  }

  std::string text;
  std::vector<std::string> spans;
  std::vector<std::string> targets;
  std::map<std::string, std::string> parents;  // Each span in braces lies within the tag of this name.

 private:
  void add_span(const std::string& span) { text += spans.emplace_back(span); }

  void add_phrase(int depth, const std::string& parent) {
    for (unsigned parts = 1 + random_() % 5; parts > 0; --parts) {
      text += ' ';
      const std::string number = std::to_string(spans.size());
      const std::array<std::string, 11> atoms{"90" + number + ":45",
                                              "$8" + number + "3",
                                              "file_" + number + "_.pdf",
                                              "https://a.example/" + number + "/",
                                              "u" + number + "@a.example",
                                              "%" + number + "$s",
                                              "{" + number + "}",
                                              "{{n" + number + "}}",
                                              "<br id='" + number + "'/>",
                                              "👩‍🔬",
                                              "Žižka"};
      const unsigned kind = random_() % 10;
      if (kind < 2) {
        add_span(atoms.at(random_() % atoms.size()));
        if (spans.back().starts_with('{')) parents[spans.back()] = parent;
      } else if (kind < 4 && depth < 3) {
        const std::string name = (kind == 2 ? "t" : "u") + number;
        add_span("<" + name + " k=\"v\">");
        add_phrase(depth + 1, name);
        add_span("</" + name + ">");
      } else if (kind < 6) {
        const Term& term = terms_[random_() % terms_.size()];
        text += term.source + " and";
        targets.push_back(term.target);
      } else {
        text += kind == 6 ? kBreaks.at(random_() % kBreaks.size()) : kPlainWords.at(random_() % kPlainWords.size());
      }
    }
  }

  std::mt19937& random_;
  const std::vector<Term>& terms_;
};

std::ptrdiff_t occurrences(const std::string& text, const std::string& part) {
  std::ptrdiff_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size()) ++count;
  return count;
}

void expect_guarantees(const RandomLine& line, const std::string& output) {
  SCOPED_TRACE(line.text + "\n" + output);
  for (const std::string& span : line.spans)
    EXPECT_EQ(occurrences(output, span), std::ranges::count(line.spans, span)) << span;
  EXPECT_EQ(occurrences(output, "\n  - "), occurrences(line.text, "\n"));
  EXPECT_EQ(occurrences(output, "\n"), occurrences(line.text, "\n"));
  EXPECT_EQ(occurrences(output, "｟"), 0);
  for (const std::string& target : line.targets)
    EXPECT_GE(occurrences(to_lower(output), to_lower(target)), std::ranges::count(line.targets, target)) << target;
  std::vector<std::string> open;
  for (const Span& span : SpanFinder().find(output)) {
    const std::string name = tag_name(span.of(output));
    if (const auto parent = line.parents.find(std::string(span.of(output))); parent != line.parents.end()) {
      EXPECT_EQ(open.empty() ? "" : open.back(), parent->second) << parent->first;
    }
    if (span.kind == SpanKind::opening_tag) open.push_back(name);
    if (span.kind != SpanKind::closing_tag) continue;
    ASSERT_TRUE(!open.empty() && open.back() == name) << name;
    open.pop_back();
  }
  EXPECT_THAT(open, testing::IsEmpty());
}

TEST(Guarantees, HoldForAnUntrainedModelAtEveryBeamSizeAndBatch) {
  const auto backend = kernels::make_cpu_backend({.threads = 2, .precision = kernels::Precision::fp32});
  const std::vector<Term> terms{{"bone", "dog"},
                                {"big bone", "dog and cat"},
                                {"big", "Größe"},
                                {"big big", "the the a"},
                                {"Škoda", "ŠKODA\u00a0™"}};
  PreparedCall call{.protection = std::make_shared<SpanFinder>(), .glossary = std::make_shared<Glossary>(terms)};
  std::mt19937 random(18);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  for (const auto& [with_subwords, with_marks] : {std::pair(false, false), {true, false}, {true, true}}) {
    Model model(*backend, tiny_options(), guarantee_vocabularies(with_subwords, with_marks));
    TextTranslator translator(std::vector{&model});
    for (const int beam_size : {1, 2, 3, 5, 12}) {
      model.initialize(1.5, random());
      std::vector<RandomLine> lines;
      std::vector<TextRequest> texts;
      for (int i = 1; i <= 24; ++i) texts.push_back({.text = lines.emplace_back(random, terms).text, .number = i});
      call.options.search = {.beam_size = beam_size,
                             .max_sent_length = beam_size == 2 ? 1 : 14,
                             .n_best = std::min(beam_size, 2),
                             .block_ngram_repeat = beam_size == 5 ? 1 : 0,
                             .sampling_topk = beam_size == 3 ? 9 : 1};
      call.splitter = beam_size % 2 == 1 ? std::make_shared<SentenceSplitter>("") : nullptr;
      call.removes_loops = with_subwords && beam_size != 2;
      call.part_tokens = beam_size == 5 ? 12 : kMaxInputTokens;
      std::vector<std::string> alone;
      for (const int batch_size : {1, 5, 64}) {
        call.options.batch_size = batch_size;
        const std::vector<TextTranslation> translations = translator.translate(texts, call);
        for (std::size_t i = 0; i < lines.size(); ++i) {
          ASSERT_FALSE(translations[i].hypotheses.empty());
          for (const TextHypothesis& hypothesis : translations[i].hypotheses)
            expect_guarantees(lines[i], hypothesis.text);
          if (batch_size == 1) alone.push_back(translations[i].best().text);
          EXPECT_EQ(translations[i].best().text, alone[i]);
        }
      }
    }
  }
}

// `links` gives the one source token to which each target token attends. Punctuation is a token of its own.
std::string with_spans_placed(const std::string& line, const std::vector<std::string>& target,
                              const std::vector<int>& links) {
  Vocabularies vocabularies;
  vocabularies.source.add("abcdefghijklmnopqrstuvwxyz.,");
  const Sentence sentence =
      LinePreparer(vocabularies).prepare({line}, {.protection = std::make_shared<SpanFinder>()}).sentences.at(0);
  TextHypothesis hypothesis{.text = Segmenter().join(target), .tokens = target};
  for (const int link : links) hypothesis.attention.emplace_back(sentence.source.ids.size()).at(link) = 1;
  return place_spans(sentence, target_units(hypothesis, sentence, vocabularies)).text;
}

TEST(SpanPlacement, FollowsTheAttention) {
  const std::vector<std::string> french{"la", "voiture", "rouge", "roule"};
  EXPECT_EQ(with_spans_placed("the <b>red</b> <i>car</i> runs", french, {0, 2, 1, 3}),
            "la <i>voiture</i> <b>rouge</b> roule");
  EXPECT_EQ(with_spans_placed("the <a><b>red</b> car</a> {0} runs", french, {0, 2, 1, 3}),
            "la <a>voiture <b>rouge</b></a> {0} roule");
  EXPECT_EQ(with_spans_placed("%s the red car runs 😀", french, {3, 2, 1, 0}), "%s la voiture rouge roule 😀");
  EXPECT_EQ(with_spans_placed("the <b> car </b> runs", {"la", "voiture", "roule"}, {0, 1, 2}),
            "la <b> voiture </b> roule");
}

TEST(TargetUnits, EndWhereThePiecesOfAWordOrOfACharacterDo) {
  const Segmenter segmenter{train_subwords({"the red dog"}, {.vocab_size = 300, .byte_fallback = true})};
  TextHypothesis hypothesis{
      .tokens = {"▁", "▁", "r", "<0xC3>", "<0xA9>", "d", "<0x0A>", "▁", "d", "o", "g", "<0x21>", "▁"}};
  hypothesis.text = segmenter.join(hypothesis.tokens);
  hypothesis.attention.assign(hypothesis.tokens.size(), {1});
  std::vector<std::string> texts;
  const Sentence sentence{.source = {.tokens = {"a"}, .ids = {kUnknown}}};
  for (const TargetUnit& unit : target_units(hypothesis, sentence, {.target_segmenter = segmenter}))
    texts.push_back((unit.follows_space ? " " : "") + unit.text);
  EXPECT_THAT(texts, testing::ElementsAre("réd", " dog", "!"));
}

TEST(SpanPlacement, MakesNoNewTagOrAddress) {
  EXPECT_EQ(with_spans_placed("kids <a b", {"enfants", "cinq", "ans"}, {0, 1, 2}), "enfants < cinq ans");
  EXPECT_EQ(with_spans_placed("ask (u@a.example) now", {"demandez", "-", "vite"}, {0, 1, 1}).find("example-"),
            std::string::npos);
}

TEST(Terms, RunAcrossFormattingAndAcrossNoOtherSpan) {
  Vocabularies vocabularies;
  vocabularies.source.add("abcdefghijklmnopqrstuvwxyz.,");
  const PreparedCall call{
      .protection = std::make_shared<SpanFinder>(),
      .glossary = std::make_shared<Glossary>(std::vector<Term>{{"hot dog", "A"}, {"škoda", "B"}, {"{0} apples", "C"}})};
  const auto prepare = [&](const std::string& line) { return LinePreparer(vocabularies).prepare({line}, call); };
  EXPECT_EQ(prepare("a <b>hot</b> dog, one<x/>škoda").translation.matched_terms, 2);
  EXPECT_EQ(prepare("a hot {0} dog, hot 😀 dog, hot<br>dog").translation.matched_terms, 0);
  const auto has_only = [](NoticeKind kind, const char* text) {
    return testing::ElementsAre(testing::FieldsAre(kind, testing::HasSubstr(text), false));
  };
  EXPECT_THAT(prepare("a <b>škoda</b>s").translation.notices, has_only(NoticeKind::copied_word, "'škoda'"));
  EXPECT_THAT(prepare("{0} apples").translation.notices, has_only(NoticeKind::unmet_constraint, "'{0} apples'"));
}

TEST(SpanPlacement, KeepsTheOrderOfPlaceholdersAndOfUnpairedTags) {
  const std::vector<std::string> french{"la", "voiture", "rouge", "roule"};
  EXPECT_THAT(with_spans_placed("the <b>red %s</b> <i>car %d</i> runs", french, {0, 2, 1, 3}),
              testing::ContainsRegex("%s.*%d"));
  EXPECT_THAT(with_spans_placed("the <b>red <i>car</b> runs</i>", french, {3, 2, 1, 0}),
              testing::ContainsRegex("<b>.*<i>.*</b>.*</i>"));
}

}  // namespace
}  // namespace nmt::test
