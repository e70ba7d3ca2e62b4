#include "nmt/text/joiners.h"

#include <gtest/gtest.h>

#include "nmt/text/placeholders.h"
#include "nmt/text/word_features.h"

namespace nmt::test {
namespace {

// The expected texts are those of pyonmttok 1.38, which has none for the label M.
TEST(Joiners, AreUndoneAsByTheTokeniser) {
  for (const auto& [tokens, text] : std::vector<std::pair<std::string, std::string>>{
           {"well￨C ￭-￭￨N known￨L ￭.￨N", "Well-known."},
           {"a￨L ￭￨N b￨L ￭￭￭￨N c￨L", "ab￭c"},
           {"straße￨U ǆa￨C 1a￨C ipod￨M", "STRAßE Ǆa 1a Ipod"},
           {"a％0020b￨U ％002f％00zz％12￨L ％000A￨L", "A B /％00zz％12 ％000A"},
           {"￭｟ph：a％0020￨b｠￭￨U x￨L", "｟ph：a％0020￨b｠x"}}) {
    EXPECT_EQ(undo_tokenization(tokens, /*has_case=*/true), text);
  }
  EXPECT_EQ(
      undo_tokenization("｟mrk_begin_case_region_U｠ a ｟mrk_case_modifier_C｠ ￭cc d ｟mrk_end_case_region_U｠ e￨U",
                        /*has_case=*/false),
      "ACc D e");
}

TEST(Placeholders, TheLastValueOfANameServesAndTheOthersAreReported) {
  const PlaceholderValues values("｟a：1｠ ｟a：2｠ ｟b：｠ ｟c｠");
  EXPECT_EQ(values.fill("｟a｠｟b｠-｟c｠ ｟d：4｠ ｟a"), "2-｟c｠ 4 ｟a");
  EXPECT_EQ(values.losses("｟a｠ ｟b｠").size(), 1);
  EXPECT_EQ(values.losses("｟a：1｠ ｟a：2｠ ｟b｠").size(), 0);
}

TEST(WordFeatures, ATokenWithoutAWordDoesNotCount) {
  EXPECT_EQ(count_features("￨N \u00ad￨N a￨￨x"), 2);
  EXPECT_EQ(count_features("￨N"), std::nullopt);
  EXPECT_EQ(with_labels("a b", LabelledToken("w￨￨x").split_labels()), "a￨￨x b￨￨x");
}

}  // namespace
}  // namespace nmt::test
