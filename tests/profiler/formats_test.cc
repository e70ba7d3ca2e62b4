#include <gmock/gmock.h>

#include "profiler/line_format.h"
#include "profiler/table.h"

namespace nmt::profiler {
namespace {

Node parsed(std::string_view text) {
  std::size_t offset = 0;
  return parse_line(text, offset);
}

TEST(ProfileLine, ProjectsOntoAnOutline) {
  const Node tree{"", 0, 0, {{"a", 1234567, 1, {{"fine", 1}, {"x", 0.00001}}}}};
  const Node outline{"", 0, 0, {{"a", 0, 0, {{"x"}, {"y"}}}, {"b"}}};
  EXPECT_EQ(format_line(project(tree, outline)), "a:{total:1.23457e+06,x:1e-05,y:0},b:0");
}

TEST(ProfileLine, RoundingNeverLiftsChildrenPastTheirParent) {
  const Node tight{"", 0, 0, {{"a", 2.000012, 1, {{"x", 1.000006}, {"y", 1.000006}}}}};
  EXPECT_EQ(format_line(tight), "a:{total:2.00002,x:1.00001,y:1.00001}");
  const Node wrong{"", 0, 0, {{"a", 1, 1, {{"x", 2}}}}};  // a real excess stays visible
  EXPECT_EQ(format_line(wrong), "a:{total:1,x:2}");
}

TEST(ProfileLine, ReadsEveryWayOfWritingATree) {
  for (const char* text : {"a:{total:3,b:{total:2,c:1e-05}},d:4", "a:<total:3,b:<total:2,c:0.00001>>,d:4\nA footnote",
                           "a (*) : {\r\n  b(*):{c:1e-5, total:2},\n  total:3}\n,\nd:4 "}) {
    EXPECT_EQ(format_line(parsed(text)), "a:{total:3,b:{total:2,c:1e-05}},d:4") << text;
  }
  EXPECT_EQ(parsed("a:{b:1,c:2}").find("a")->seconds, 3);
}

TEST(ProfileLine, AMalformedTreeIsRefusedAtItsFault) {
  // The bar marks the place.
  for (std::string text : {"a:{total:1|", "a:{total:|x}", "a:{total:|-1}", "a:|nan", "a:|1e999", "a:{total:1|>",
                           "a:1|}", "a:{b:1,b:|2}", "a:{total:1,total:|2}", "a:{|}", "a|,b:1", "a:1,|"}) {
    const std::size_t place = text.find('|');
    EXPECT_THAT([&] { parsed(text.erase(place, 1)); },
                testing::Throws<SyntaxError>(testing::Field(&SyntaxError::offset, place)))
        << text;
  }
}

TEST(ProfileLine, DepthAndSizeAreLimited) {
  std::string deep;
  std::string wide = "x:1";
  for (int i = 0; i < 100'000; ++i) {
    deep += "a:{";
    wide += ",n" + std::to_string(i) + ":1";
  }
  EXPECT_THAT([&] { parsed(deep); }, testing::ThrowsMessage<SyntaxError>(testing::HasSubstr("32 levels")));
  EXPECT_THAT([&] { parsed(wide); }, testing::ThrowsMessage<SyntaxError>(testing::HasSubstr("4096 nodes")));
}

TEST(Table, AlignsRatesAndSharesAndStopsAtADepth) {
  Node tree = parsed("train:{total:10,product:{total:4,inner:1},copy:2}");
  tree.child("train").child("product").work.operations = 200e9;
  tree.child("train").child("copy").work.bytes = 6e9;
  EXPECT_THAT(
      format_table(tree, {.peak = 100e9, .depth = 2}),
      testing::ElementsAre("node       seconds   share   self  GFLOP/s  of peak  GB/s",
                           "train       10.000  100.0%  4.000", "  product    4.000   40.0%  4.000     50.0    50.0%",
                           "  copy       2.000   20.0%  2.000                     3.0"));
}

TEST(Tree, FoldsSelfTimesAndCountsWhatNoLeafExplains) {
  const Node tree = parsed("a:{total:10,b;c:{total:4,waiting:1},d:5}");
  EXPECT_EQ(format_folded(tree), "a 1000000\na;b:c 3000000\na;b:c;waiting 1000000\na;d 5000000\n");
  EXPECT_EQ(unexplained_seconds(*tree.find("a")), 1);
}

}  // namespace
}  // namespace nmt::profiler
