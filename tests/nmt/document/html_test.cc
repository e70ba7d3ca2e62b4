#include "nmt/document/html_page.h"
#include "nmt/unicode/letter_case.h"
#include "support/files.h"

namespace nmt::test {
namespace {

#if NMT_HAS_GUMBO
// Capitals stand for a translation.
std::string in_capitals(const std::string& html) {
  const HtmlPage page(html);
  std::vector<std::string> texts;
  for (const std::string& text : page.texts()) texts.push_back(to_upper(text));
  return page.with(texts);
}

TEST(HtmlPage, ChangesOnlyWhatAReaderSees) {
  for (const auto& [html, expected] : std::vector<std::pair<std::string, std::string>>{
           {"<p class=a>\n  a red\n  <B >dog</B>\n</p>", "<p class=a>\n  A RED <B >DOG</B>\n</p>"},
           {"a man&#39;s caf&eacute; &amp; a &lt;b&gt; < c", "A MAN'S CAFÉ &amp; A &lt;B&gt; &lt; C"},
           {"<img src=a alt='a \"b\"' title=c><input value=d>",
            R"(<img src=a alt="A &quot;B&quot;" title="C"><input value=d>)"},
           {"<!DOCTYPE html><title>a</title><style>b</style><!-- c --><body>d",
            "<!DOCTYPE html><title>A</title><style>b</style><!-- c --><body>D"},
           {"a <code>b <i>c</i></code> d<pre>e\n f</pre><kbd>g</kbd>",
            "A <code>b <i>c</i></code> D<pre>e\n f</pre><kbd>g</kbd>"},
           {"<span translate=no title=a>@<span>b</span></span> c",
            "<span translate=no title=a>@<span>b</span></span> C"},
           {"<div translate=no>a <b translate=yes>b</b></div><i class='x notranslate'>c</i>",
            "<div translate=no>a <b translate=yes>B</b></div><i class='x notranslate'>c</i>"},
           {"a<script>b</script >c<script>d", "A<script>b</script >C<script>d"},
           {"<td>a</td><td>b</b>c</td>", "<td>A</td><td>B</b>C</td>"},
           {"<b>a<i>b</b>c</i> <g id=1>d</g><x id=2/>e", "<b>A<i>B</b>C</i> <g id=1>D</g><x id=2/>E"},
           {"<table><math><th><mo><select></table>a", "<table><math><th><mo><select></table>A"},
           {"<table><svg><desc><![CDATA[a]]>b</table>c", "<table><svg><desc><![CDATA[a]]>B</table>C"},
           {"a <SVG><title>b</title><path/><text>c</text></svg> d<svg/>e",
            "A <SVG><title>b</title><path/><text>c</text></svg> D<svg/>E"},
           {"<meta charset=latin1>caf&eacute;", "<meta charset=latin1>CAF&#201;"},
           {"<p>1 &ndash;\n2</p>", "<p>1 &ndash;\n2</p>"}}) {
    EXPECT_EQ(in_capitals(html), expected);
  }
}

TEST(HtmlPage, EndsATextAtEachBlockAndNowhereElse) {
  EXPECT_EQ(HtmlPage("<li>a <b>b</b>\nc<br>d</li><li>e <code>f</code> g</li>").texts().size(), 3);
  EXPECT_EQ(HtmlPage("<a>a</a> &middot; <a>b</a> and <a>c</a><center>d</center>").texts().size(), 3);
}

TEST(HtmlPage, RefusesEndlessNesting) {
  std::string html;
  for (int i = 0; i < 600; ++i) html += "<span>";
  EXPECT_THAT([&] { return HtmlPage(html).texts().size(); }, fails_with("512 nested"));
}
#else
TEST(HtmlPage, SaysWhatTheBuildLacks) {
  EXPECT_THAT([] { return HtmlPage("a").texts().size(); }, fails_with("no Gumbo"));
}
#endif

}  // namespace
}  // namespace nmt::test
