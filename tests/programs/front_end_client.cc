// Translates standard input through nmt.h, with the arguments MODEL [flag=value...]. An output line has the
// translation, then each notice's kind and text, all between unit separators.
#include <exception>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "nmt/nmt.h"

int main(int argc, char** argv) try {
  nmt::LoadSettings load;
  nmt::TranslateSettings call;
  call.strict = false;
  for (const std::string& argument : std::vector<std::string>(argv + 2, argv + argc)) {
    const std::string name = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(name.size() + 1);
    if (name == "model") load.ensemble.push_back(value);
    if (name == "threads") load.threads = std::stoi(value);
    if (name == "precision") load.precision = value;
    if (name == "shortlist") load.shortlist = true;
    if (name == "target_subdict") load.target_subdict = value;
    if (name == "beam_size") call.beam_size = std::stoi(value);
    if (name == "batch_size") call.batch_size = std::stoi(value);
    if (name == "max_sent_length") call.max_sent_length = std::stoi(value);
    if (name == "split_sentences") call.split_sentences = value != "false";
    if (name == "src_lang") call.src_lang = value;
    if (name == "tgt_lang") call.tgt_lang = value;
    if (name == "mbr") call.mbr = std::stoi(value);
    if (name == "protect") call.protect = value != "false";
    if (name == "protect_pattern") call.protect_patterns.push_back(value);
    if (name != "glossary") continue;
    std::ifstream terms(value);
    for (std::string source; std::getline(terms, source, '\t');) std::getline(terms, call.glossary[source]);
  }
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);

  for (const nmt::Translation& translation : nmt::TranslationModel(argv[1], load).translate(lines, call)) {
    std::cout << translation.text;
    for (const auto& [kind, text] : translation.notices) std::cout << '\x1f' << kind << '\x1f' << text;
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
