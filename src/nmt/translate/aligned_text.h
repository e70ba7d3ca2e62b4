#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nmt/unicode/characters.h"

namespace nmt {

// A translation that is put together from parts, with the place in the source of each of its words.
struct AlignedText {
  // `origin_of(byte, word)` gives that place for a word that begins at this byte of the part, and is its word of this
  // number. A part that touches the text before it goes on with that word.
  template <class Origin>
  void append(std::string_view part, const Origin& origin_of) {
    bool text_has_space = text.empty() || is_white_space(last_character(text));
    bool part_has_space = true;
    int word = -1;
    for_each_character(part, [&](std::string_view bytes, int code) {
      const bool is_space = is_white_space(code);
      if (std::exchange(part_has_space, is_space) && !is_space) ++word;
      if (std::exchange(text_has_space, is_space) && !is_space)
        links.emplace_back(origin_of(bytes.data() - part.data(), word), links.size());
    });
    text += part;
  }

  // Appends what was copied from this byte of the source on.
  void copy(std::string_view part, std::size_t origin) {
    append(part, [&](std::ptrdiff_t byte, int /*word*/) { return static_cast<int>(origin + byte); });
  }

  std::string text;
  std::vector<std::pair<int, int>> links;  // [words] (byte of the source, word)
};

}  // namespace nmt
