#include <unistd.h>
#include <zlib.h>

#include "nmt/io/output_stream.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/unicode/normalisation.h"
#include "support/files.h"

namespace nmt::test {
namespace {

using namespace std::string_literals;
using Lines = std::vector<std::string>;

class Reader : public WithFiles {
 protected:
  // Each line's tokens, joined by '|'.
  Lines read(const std::string& bytes) {
    SentenceReader reader(write("text", bytes));
    Lines lines;
    while (reader.next()) {
      std::ranges::replace(lines.emplace_back(normalise(reader.line(), TextRules::latest)), ' ', '|');
    }
    reader.warn_of_faults(log());
    return lines;
  }

  std::string gzip(const std::string& bytes) {
    gzFile file = gzopen(path("packed").c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return read_file(path("packed"));
  }

  std::string compress(const std::string& extension, const std::string& bytes) {
    write_file(path("packed" + extension), bytes);
    return read_file(path("packed" + extension));
  }
};

TEST_F(Reader, OrdinaryVariationsGiveTheSameTokens) {
  const std::string plain = "a dog\nred car\n";
  for (const std::string& bytes :
       {plain, "a dog\nred car"s, "a dog\r\nred\rcar\r\n"s, "a dog\rred car\r"s, " a\t dog \nred\u00a0\u3000car\n"s,
        "a\u2028dog\nred\302\205car\n"s, "\ufeffa dog\n\ufeffred car\n"s, gzip(plain),
        gzip("a dog\nre") + gzip("d car\n"), "\377\376a\0 \0d\0o\0g\0\n\0r\0e\0d\0 \0c\0a\0r\0"s,
        gzip("\376\377\0a\0 \0d\0o\0g\0\n\0r\0e\0d\0 \0c\0a\0r"s)}) {
    EXPECT_EQ(read(bytes), (Lines{"a|dog", "red|car"})) << testing::PrintToString(bytes);
  }
  EXPECT_EQ(logged(), "");
}

TEST_F(Reader, KeepsBlankLinesAndInventsNone) {
  EXPECT_EQ(read("a\n\n \t\nb\n\n"), (Lines{"a", "", "", "b", ""}));
  EXPECT_EQ(read(""), Lines{});
  EXPECT_EQ(read("\ufeff"), Lines{});
  EXPECT_EQ(read(gzip("")), Lines{});
}

TEST_F(Reader, NormalisesToNfcAndJoinsSurrogates) {
  EXPECT_EQ(read("cafe\u0301 caf\u00e9\n"), Lines{"caf\u00e9|caf\u00e9"});
  EXPECT_EQ(read("\xff\xfe\x3d\xd8\x00\xde"s), Lines{"\U0001F600"});
}

TEST_F(Reader, FilesLargerThanAnyBufferReadWhole) {
  for (const char end : {'\n', '\r'}) {
    std::string text;
    Lines expected;
    for (int i = 0; i < 200000; ++i) text += expected.emplace_back(std::to_string(i)) + end;
    EXPECT_EQ(read(text), expected);
    EXPECT_EQ(read(gzip(text)), expected);
  }
}

TEST_F(Reader, ReplacesAndReportsBadBytes) {
  EXPECT_EQ(read("ok\ncaf\xe9 noir\n"), (Lines{"ok", "caf\ufffd|noir"}));
  EXPECT_THAT(logged(), testing::HasSubstr("text, line 2: not valid UTF-8 (1 of 2 lines)"));
}

TEST_F(Reader, ALoneSurrogateSpoilsOnlyItsOwnCharacter) {
  EXPECT_EQ(read("\377\376a\0\0\330b\0\n\0\0\334c\0\n\0\075\330\0\336"s), (Lines{"a\ufffdb", "\ufffdc", "\U0001F600"}));
  EXPECT_THAT(logged(), testing::HasSubstr("text, line 1: not valid UTF-8 (2 of 3 lines)"));
}

TEST_F(Reader, Utf16ThatGrowsAsUtf8KeepsEveryCharacter) {
  std::string utf16 = "\376\377";
  for (int line = 0; line < 20000; ++line) utf16 += "\145\345\147\054\212\236\330\075\336\0\145\345\0\n"s;
  EXPECT_EQ(read(utf16), Lines(20000, "\u65e5\u672c\u8a9e\U0001F600\u65e5"));
}

TEST_F(Reader, NoFlippedBitOfAGzipStreamChangesTheTextInSilence) {
  const std::string packed = gzip("a dog sees a red car\nthe cat sees the dog\n");
  constexpr std::size_t kHeaderBytes = 10;
  for (std::size_t at = kHeaderBytes; at < packed.size(); ++at) {
    std::string damaged = packed;
    damaged[at] ^= 1;
    EXPECT_THROW(read(damaged), Error) << "byte " << at;
  }
}

TEST_F(Reader, EveryCompressorsPartsJoinAndMayBePadded) {
  const std::string zeros(512, '\0');
  for (const auto& [extension, allowed] :
       {std::pair{".gz", zeros + '\n'}, {".xz", zeros}, {".bz2", zeros + '\n'}, {".zst", ""}}) {
    const std::string joined =
        compress(extension, "a dog\nre") + compress(extension, "") + compress(extension, "d car\n");
    for (const std::string& padding : {""s, allowed})
      EXPECT_EQ(read(joined + padding), (Lines{"a|dog", "red|car"})) << extension << ' ' << padding.size();
    EXPECT_EQ(read(compress(extension, "")), Lines{}) << extension;
  }
}

TEST_F(Reader, NoDamageToCompressedDataChangesTheTextInSilence) {
  constexpr std::size_t kMagicBytes = 14;  // With fewer, a bzip2 file cannot be told from text that starts with "BZh".
  std::string text;
  for (int i = 0; i < 60; ++i) text += std::to_string(i * i * i) + '\n';
  const Lines expected = read(text + text);
  // libarchive writes zstd without its optional checksum, so the programs' tests damage a file from the zstd tool.
  for (const char* extension : {".gz", ".xz", ".bz2"}) {
    const std::string part = compress(extension, text);
    const std::string whole = part + part;
    for (std::size_t at = kMagicBytes; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] ^= 1;
      for (const std::string& damaged : {flipped, at == part.size() ? whole : whole.substr(0, at)}) {
        try {
          EXPECT_TRUE(read(damaged) == expected) << extension << ", byte " << at << " of " << damaged.size();
        } catch (const Error& refusal) {
          EXPECT_THAT(refusal.what(), testing::HasSubstr(path("text")));
        }
      }
    }
  }
}

TEST_F(Reader, DropsInvisibleCharactersButNotThoseThatSpell) {
  EXPECT_EQ(read("d\u00adog \u200ecat\ufeff\n\u200b\n\x1a\ne\u00ad\u0301\n"), (Lines{"dog|cat", "", "", "\u00e9"}));
  for (const std::string word : {"\u0645\u06cc\u200c\u0631", "\U0001F469\u200d\U0001F4BB", "\u0e01\u200b\u0e02"})
    EXPECT_EQ(read(word), Lines{word});
  EXPECT_EQ(normalise("d\u00adog \u200b", TextRules::v1), "d\u00adog \u200b");
}

// Marks of the class 220 sort before those of 230, but only within a part, which is what keeps the time linear.
TEST(TextRules, OrderALongRunOfMarksInParts) {
  const auto repeated = [](std::string_view marks, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += marks;
    return text;
  };
  const std::string part = repeated("\u0323", 50) + repeated("\u0301", 50);
  EXPECT_EQ(normalise("q" + repeated("\u0301\u0323", 50), TextRules::latest), "q" + part);
  EXPECT_EQ(normalise("q" + repeated("\u0301\u0323", 5000), TextRules::latest), "q" + repeated(part, 100));
}

// Stored models depend on these cases, in which Unicode's own definitions would give other ids.
TEST(TextRules, DoNotFollowUnicodeWhereStoredModelsDiffer) {
  const auto normal = [](std::string_view text) { return normalise(text, TextRules::latest); };
  EXPECT_EQ(normal("a\u2065b"), "a\u2065b");                        // an unassigned code point that is ignorable
  EXPECT_EQ(normal("\uac00\u11a7\u11a8 \u11a7"), "\uac01 \u11a7");  // an archaic vowel after an open syllable
  EXPECT_EQ(normal("\u0e3f\u200b5"), "\u0e3f\u200b5");              // the baht sign, which is of no script
  EXPECT_EQ(normal("\u0f40\u200b\u0f41"), "\u0f40\u200b\u0f41");    // Tibetan, which is not of line-break class SA
  EXPECT_EQ(normal("a\xe2\x82z"), "a\ufffd\ufffdz");                // one replacement for each stray byte
}

TEST_F(Reader, RefusesWhatIsNotText) {
  EXPECT_THAT([&] { SentenceReader(path("none")); }, fails_with("none: No such file"));
  EXPECT_THAT([&] { SentenceReader(path("")); }, fails_with("it is a folder"));
  EXPECT_THAT([&] { read("a\0 \0d\0o\0g\0\n\0"s); }, fails_with("text, line 1: a zero byte"));
  EXPECT_THAT([&] { read("ok\n" + std::string(3 << 20, 'x')); }, fails_with("line 2: longer than the limit"));
  EXPECT_THAT([&] { read(gzip("a dog\n").substr(0, 20)); }, fails_with("gzip data is truncated"));
  EXPECT_THAT([&] { read(gzip("a dog\n") + "junk"); }, fails_with("damaged gzip"));
  EXPECT_THAT([&] { read("\377\376a\0b"s); }, fails_with("middle of a character"));
}

TEST_F(Reader, AGzipOrUtf16PipeIsReadLineByLine) {
  for (const std::string& first_line : {gzip("one\n"), "\377\376o\0n\0e\0\n\0"s}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    LineReader reader(File(ends[0], "pipe"));
    File writer(ends[1], "pipe");
    writer.write(first_line);
    ASSERT_TRUE(reader.ready());
    EXPECT_EQ(reader.next(), "one");
    EXPECT_FALSE(reader.ready());
  }
}

TEST_F(Reader, APipeIsReadyOnlyWithAWholeLine) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  LineReader reader(File(ends[0], "pipe"));
  File writer(ends[1], "pipe");
  writer.write("\none\ntw");
  EXPECT_EQ(reader.next(), "");
  EXPECT_TRUE(reader.ready());
  EXPECT_EQ(reader.next(), "one");
  EXPECT_FALSE(reader.ready());
  writer.write("o\n");
  EXPECT_EQ(reader.next(), "two");
}

}  // namespace
}  // namespace nmt::test
