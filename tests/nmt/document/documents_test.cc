#include "nmt/document/glossary.h"
#include "nmt/document/masked_text.h"
#include "nmt/document/sentence_splitter.h"
#include "support/files.h"

namespace nmt::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Returns the text with a bar after each sentence but the last.
std::string with_borders(std::string text, const std::string& language = "") {
  const std::vector<std::size_t> ends = SentenceSplitter(language).sentence_ends(text);
  for (std::size_t i = 0; i < ends.size(); ++i) text.insert(ends[i] + i, "|");
  return text;
}

TEST(SentenceSplitter, CutsAtSentencesAndNotAtAbbreviations) {
  for (const auto& [language, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "It rains.|  Does it?|\u00a0Yes!| \"It does.\"| Fine. "},
           {"", "Dr. Smith met Mrs. Jones on St. John's Road.| J. R. Hill paid 3.50 for No. 5.| I said no.| Go."},
           {"", "\"Stop!\" she said.| See a?b=1 and e.g. Paris."},
           {"", "1. Open the file.| 2. Close it."},
           {"", "a dog runs .| 2 cats sit . . .| mr. smith is on main st .| he waves !| why ?"},
           {"de-AT", "Am 3. Oktober kam z.B. Herr Maier.| Er ging 1990.| Gut."},
           {"en", "He is 3.| October came to the USA.| Capt. Hook left."},
           {"de", "Es ist sog. Abfall.| Ein Hund.| Ja."},
           {"fi", "Minä näin sen.| Se oli iso.| Dr. Smith tuli."},
           {"de", "Das ist ein Gen.| Es wirkt, vgl. Meier."},
           {"pl", "To jest gen. Anders.| To sen.| Tak."},
           {"sv", "Vi måste dra.| Du är sen.| Kom."},
           {"es", "Es un gen.| Lo vio la Dra. Ruiz."},
           {"en", "Ask Sen. Hill and Gen. Lee.| Go."},
           {"", "Ask Sen. Hill, bzw. Dra. Ruiz.| Go."},
           {"ja", "雨です。|行きますか？|はい。"},
           {"xx", "A line|\nends here. ..."},
           {"", ""}}) {
    std::string text = expected;
    std::erase(text, '|');
    EXPECT_EQ(with_borders(text, language), expected);
  }
}

std::vector<std::string> spans_of(const std::string& text, const std::vector<std::string>& patterns = {}) {
  std::vector<std::string> found;
  for (const Span& span : SpanFinder(patterns).find(text)) found.emplace_back(span.of(text));
  return found;
}

TEST(SpanFinder, FindsEachKindWholeAndLeavesProseAlone) {
  for (const std::string span : {"https://a.example/x_(y)?q=1&r=%20#top",
                                 "www.a.example/é",
                                 "jo.o'neil+x@mail.a.example",
                                 "<b>",
                                 "</B>",
                                 "<br/>",
                                 R"(<a href="x?a>b" title='c'>)",
                                 "<!-- a <b> c -->",
                                 "<x:g id=\"1\"/>",
                                 "<1>",
                                 "%s",
                                 "%1$s",
                                 "%-5.2f",
                                 "%(name)s",
                                 "%lld",
                                 "%1$S",
                                 "%I64d",
                                 "<a title=it's>",
                                 "<script>a('<b>')</script>",
                                 "%%",
                                 "%1",
                                 "{0}",
                                 "{}",
                                 "{0:N2}",
                                 "{user.name}",
                                 "{{ name }}",
                                 "${HOME}",
                                 "{% endif %}"}) {
    EXPECT_THAT(spans_of("See (" + span + "), or " + span + "."), ElementsAre(span, span));
  }
  EXPECT_THAT(spans_of("If a < b and c > d, 50% off, 50%off &amp; so is 100 %, @home or {a b}: 3<4. Awww.Yes"),
              IsEmpty());
}

TEST(SpanFinder, TakesTheUsersPatternsAndRefusesBadOnes) {
  EXPECT_THAT(spans_of("Order AB-12 &amp; <i>AB-3</i>", {R"([A-Z]+-\d+ ?)"}),
              ElementsAre("AB-12", "&amp;", "<i>", "AB-3", "</i>"));
  EXPECT_THAT(spans_of(std::string(100'000, 'a'), {"(a+)+b"}), IsEmpty());
  for (const std::string pattern : {"(", R"((a)\1)", "a*", R"(a\C)"})
    EXPECT_THAT([&] { return spans_of("", {pattern}); }, fails_with<UsageError>(pattern));
}

TEST(MaskedText, ReadsAsProse) {
  for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
           {"Hello {0}, see <a href='x'>this page</a>.", "Hello, see this page."},
           {"<b>un</b>done one<x/>two ({0} files)", "undone one two (files)"},
           {"a <b> dog </b> {0} .", "a dog ."},
           {"これは<b>本</b>です", "これは本です"}}) {
    EXPECT_EQ(mask(line, {0, line.size()}, SpanFinder().find(line)).text, expected);
  }
}

std::vector<std::string> targets_in(const std::string& text, const std::vector<const Glossary*>& glossaries) {
  std::vector<std::string> found;
  for (const TermMatch& match : match_terms(text, glossaries))
    found.push_back(fmt::format("{}={}", match.of(text), match.target));
  return found;
}

TEST(Glossary, MatchesTheLongestTermBetweenWordBorders) {
  const Glossary glossary(
      {{"cat", "1"}, {"cat food", "2"}, {"cat food bowl lid", "3"}, {"C++", "4"}, {"café", "5"}, {"東京", "6"}});
  EXPECT_THAT(targets_in("cats concat Cat (cat) cat\u00a0 food bowl, cat-like cat foods", {&glossary}),
              ElementsAre("cat=1", "cat\u00a0 food=2", "cat=1", "cat=1"));
  EXPECT_THAT(targets_in("C++, cafe\u0301 cafés c\u00adat 私は東京に", {&glossary}),
              ElementsAre("C++=4", "cafe\u0301=5", "c\u00adat=1", "東京=6"));
  const Glossary own(std::vector<Term>{{"cat", "mine"}});
  EXPECT_THAT(targets_in("cat, cat food", {&own, &glossary}), ElementsAre("cat=mine", "cat food=2"));
}

TEST(Glossary, FindsATermWhoseZeroWidthSpaceFollowsALatinWord) {
  const Glossary glossary(std::vector<Term>{{"USB\u200b\u0e01", "1"}});
  EXPECT_THAT(targets_in("a USB\u200b\u0e01", {&glossary}), ElementsAre("USB\u200b\u0e01=1"));
}

using GlossaryFile = WithFiles;

TEST_F(GlossaryFile, TakesTabsOrBarsAndNamesABadLine) {
  const Glossary glossary =
      Glossary::read(write("good", "\ufeffred car\trotes  Auto\r\n\ndog ||| Köter\ndog\tHund\n"), log());
  EXPECT_THAT(targets_in("dog red car", {&glossary}), ElementsAre("dog=Hund", "red car=rotes Auto"));
  EXPECT_THAT(logged(), testing::HasSubstr("two targets, such as 'dog'"));
  EXPECT_EQ(Glossary::read(write("quoted", "\"dog\"\t\"Hund\"\n"), log()).size(), 1);
  EXPECT_THAT(logged(), testing::HasSubstr("line 1: a term in quotes"));
  for (const std::string line : {"dog Hund", "dog\t", "\tHund", "dog\tHund\tnoun", "|||Hund"})
    EXPECT_THAT([&] { return Glossary::read(write("bad", "a\tb\n" + line), log()); }, fails_with("bad, line 2"));
}

}  // namespace
}  // namespace nmt::test
