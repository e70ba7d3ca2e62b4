#include "nmt/document/glossary_file.h"
#include "nmt/document/line_cutting.h"
#include "nmt/document/masked_text.h"
#include "nmt/document/open_markup.h"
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
           {"en", "J.P. Morgan is OK.| Ask Joe.| So do I.| It was Jan. 5 then."},
           {"en", "A dog runs.| 25 men sleep.| - A cat?| - A dog.|[1] It is approx. 5 m long.|[2]"},
           {"fr", "Il voit la mer.| Il nage."},
           {"es", "Mira el mar.| Es azul."},
           {"de", "Das ist ein Test.| Nimm die App.| Gut."},
           {"en", "a dog runs.| mr. hill came at 5 p.m. today.| we left... for good."},
           {"ja", "雨です。|行きますか？|はい。"},
           {"xx", "A line|\nends here.| ..."},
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
                                 "{% endif %}",
                                 "`a b`",
                                 "example.org",
                                 "a.b.example.org/x?y=1",
                                 "report_final.pdf",
                                 "übung.tar.gz",
                                 "README.md",
                                 "main.c",
                                 "/usr/bin/env",
                                 "~/notes",
                                 "C:\\Users\\jo",
                                 "$user",
                                 "__name__",
                                 "snake_case",
                                 "@jo",
                                 "#topic",
                                 "--dry-run",
                                 "\\n",
                                 "4721",
                                 ".5",
                                 "1e-5",
                                 "5km",
                                 "10:30am",
                                 "20°C",
                                 "-3.5",
                                 "$19.99",
                                 "50%",
                                 "10:30",
                                 "2024-01-31",
                                 "１２",
                                 "B52",
                                 "COVID-19",
                                 "4x4"}) {
    EXPECT_THAT(spans_of("See (" + span + "), or " + span + "."), ElementsAre(span, span));
  }
  EXPECT_THAT(spans_of("If a < b and c > d &amp; e.g. a Ph.D. and/or {a b} * me @ U.S.A. Awww.Yes, 3月"), IsEmpty());
  EXPECT_THAT(spans_of("昭和3年（1928年）5月10日"), ElementsAre("1928", "10"));
  EXPECT_THAT(spans_of("約2年"), ElementsAre("2"));
  EXPECT_THAT(spans_of("50%off the 21st, 3<4"), ElementsAre("50%", "21", "3", "4"));
}

TEST(SpanFinder, FindsMarkdownAndTheHalvesOfAWrappedTag) {
  EXPECT_THAT(spans_of("See [the **red** dog](https://a.example/x) or ![it](a.png)."),
              ElementsAre("[", "**", "**", "](https://a.example/x)", "![", "](a.png)"));
  EXPECT_THAT(spans_of("See [the dog]{1} or {2}."), ElementsAre("[", "]{1}", "{2}"));
  EXPECT_THAT(spans_of("_a big dog_ | _cats_ [b][1] &File"), ElementsAre("_", "_", "|", "_", "_", "[", "][1]", "&"));
  EXPECT_THAT(spans_of("_private and snake_case"), ElementsAre("_private", "snake_case"));
  EXPECT_THAT(spans_of("https://a.example/xを参照"), ElementsAre("https://a.example/x"));
  EXPECT_THAT(spans_of(R"(A <a href="/x")"), ElementsAre(R"(<a href="/x")"));
  EXPECT_THAT(spans_of(R"( title="t">A dog</a>)"), ElementsAre(R"(title="t">)", "</a>"));
  EXPECT_THAT(spans_of("<script>a</script >"), ElementsAre("<script>a</script >"));
}

TEST(LineCutting, PassesOverMarkers) {
  for (const std::string marker : {"", "- ", "* ", "1. ", "2.3) ", "(iv) ", "a. ", "## ", "> - ", "• ", "- [x] "}) {
    const std::string line = marker + "J. Hill is - 1. here";
    EXPECT_EQ(past_markers(line, {0, line.size()}, {}, {}), marker.size()) << marker;
  }
}

TEST(LineCutting, HalvesASentenceWhereItHurtsLeast) {
  const auto halves = [](const std::string& line, bool only_at_spaces = false) {
    const auto found = halves_of(line, {0, line.size()}, SpanFinder().find(line), {}, only_at_spaces);
    return found ? fmt::format("{}|{}", (*found)[0].of(line), (*found)[1].of(line)) : "none";
  };
  EXPECT_EQ(halves("one two; three, four five six"), "one two;|three, four five six");
  EXPECT_EQ(halves("a, one two three four five six"), "a, one two three|four five six");
  EXPECT_EQ(halves("a {{ b, c }} d"), "a {{ b, c }}|d");
  EXPECT_EQ(halves("雨です、はい行きます"), "雨です、|はい行きます");
  EXPECT_EQ(halves("abcd"), "ab|cd");
  EXPECT_EQ(halves("abcd", /*only_at_spaces=*/true), "none");
}

TEST(OpenMarkup, TakesTheLinesOfCodeThatStartsALine) {
  OpenMarkup code;
  std::string taken;
  for (const char* line :
       {"Use <script> here", " <SCRIPT src=a>", "a", "</script >", "b", "```c", "d", "```", "<!-- e -->"})
    taken += code.takes(line) ? '1' : '0';
  EXPECT_EQ(taken, "011101110");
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
    EXPECT_EQ(mask(line, SpanFinder().find(line)).text, expected);
  }
}

// A match has = before its target if it is exact, ~ if it has a first capital, and ^ if it has more.
std::vector<std::string> targets_in(const std::string& text, const std::vector<const Glossary*>& glossaries) {
  std::vector<std::string> found;
  for (const TermMatch& match : match_terms(text, glossaries))
    found.push_back(fmt::format("{}{}{}", match.of(text), "=~^"[static_cast<int>(match.spelling)], match.target));
  return found;
}

TEST(Glossary, MatchesTheLongestTermBetweenWordBorders) {
  const Glossary glossary(
      {{"cat", "1"}, {"cat food", "2"}, {"cat food bowl lid", "3"}, {"C++", "4"}, {"café", "5"}, {"東京", "6"}});
  EXPECT_THAT(targets_in("cats concat Cat (cat) cat\u00a0 food bowl, cat-like cat foods", {&glossary}),
              ElementsAre("Cat~1", "cat=1", "cat\u00a0 food=2", "cat=1", "cat=1"));
  EXPECT_THAT(targets_in("C++, cafe\u0301 cafés c\u00adat 私は東京に", {&glossary}),
              ElementsAre("C++=4", "cafe\u0301=5", "c\u00adat=1", "東京=6"));
  const Glossary own(std::vector<Term>{{"cat", "mine"}});
  EXPECT_THAT(targets_in("cat, cat food", {&own, &glossary}), ElementsAre("cat=mine", "cat food=2"));
}

TEST(Glossary, FindsATermWhoseZeroWidthSpaceFollowsALatinWord) {
  const Glossary glossary(std::vector<Term>{{"USB\u200b\u0e01", "1"}});
  EXPECT_THAT(targets_in("a USB\u200b\u0e01", {&glossary}), ElementsAre("USB\u200b\u0e01=1"));
}

TEST(Glossary, MatchesMoreCapitalsAndEitherApostrophe) {
  const Glossary glossary({{"bill", "1"}, {"Bill", "2"}, {"Apple", "3"}, {"man's hat", "4"}});
  EXPECT_THAT(targets_in("bill Bill apple APPLE, man’s hat, MAN'S HAT", {&glossary}),
              ElementsAre("bill=1", "Bill=2", "APPLE^3", "man’s hat=4", "MAN'S HAT^4"));
}

using GlossaryFile = WithFiles;

TEST_F(GlossaryFile, IsReadAsTranslatorsSaveIt) {
  std::vector<std::string> files{"\ufeffred car\trotes  Auto\r\n\ndog ||| Dackel\n",
                                 "# my terms\nsource\ttarget\tnote\nred car\trotes Auto\ta, b; c\ndog\tDackel\n",
                                 "# a, b\nen-US,de\nred car,rotes Auto\ndog,Dackel,\n,,\n",
                                 "red car,rotes Auto,noun; neuter\ndog,Dackel,noun; masculine\n",
                                 "id,Target,Source\n1,rotes Auto,red car\n2,Dackel,dog\n",
                                 "sep=;\nEnglish;Deutsch\nred car;rotes Auto;a, b, c\ndog;Dackel\n"};
  if (NMT_HAS_CSV)
    files.emplace_back("\"Source term\",Translation\n\"red car\",\"rotes Auto\",\"a\nb,c\"\ndog,Dackel\n");
  for (const std::string& file : files) {
    const Glossary glossary = read_glossary(write("terms", file), log());
    EXPECT_EQ(glossary.size(), 2) << file;
    EXPECT_THAT(targets_in("dog red car", {&glossary}), ElementsAre("dog=Dackel", "red car=rotes Auto")) << file;
  }
  EXPECT_EQ(read_glossary(write("terms", "English\tEnglisch\n# of items\tAnzahl\n"), log()).size(), 2);
}

TEST_F(GlossaryFile, CountsUnfinishedRowsAndNamesABadLine) {
  EXPECT_EQ(read_glossary(write("terms", "dog\tKöter\ncat\t\nbird\ndog\tHund\n"), log()).size(), 1);
  EXPECT_THAT(logged(), testing::ContainsRegex("line 2: .*2 of 4 lines"));
  EXPECT_THAT(logged(), testing::HasSubstr("two targets, such as 'dog'"));
  EXPECT_THAT([&] { return read_glossary(write("bad", "dog Hund\n"), log()); }, fails_with("bad, line 1"));
  EXPECT_THAT([&] { return read_glossary(write("bad", "a\tb\n" + std::string(1001, 'a') + "\tb\n"), log()); },
              fails_with("bad, line 2"));
  if (NMT_HAS_CSV) {
    EXPECT_EQ(read_glossary(write("terms", "a\tb\n\"5 inch\tc\nd\te\n"), log()).size(), 3);
  }
}

}  // namespace
}  // namespace nmt::test
