#include <nlohmann/json.hpp>

#include "nmt/config/train_options.h"
#include "nmt/io/output_stream.h"
#include "nmt/options/command_line.h"
#include "nmt/options/config_file.h"
#include "support/files.h"

namespace nmt::test {
namespace {

using Arguments = std::vector<std::string>;

TrainOptions parse(const Arguments& arguments) {
  TrainOptions options;
  OptionTable table;
  declare(table, options);
  parse_command_line(arguments, table);
  return options;
}

void expect_refusal(const Arguments& arguments, const std::string& message) {
  EXPECT_THAT([&] { parse(arguments); }, fails_with<UsageError>(message));
}

TEST(CommandLine, TakesEveryFormOfFlag) {
  const TrainOptions options = parse({"-layers", "3", "--rnn_size", "8", "--dropout=1e-1", "-profiler",
                                      "-uneven_batches", "False", "-optim", "adam", "-train_src", "-", "-continue"});
  EXPECT_EQ(options.model.layers, 3);
  EXPECT_EQ(options.model.rnn_size, 8);
  EXPECT_EQ(options.model.dropout, 0.1);
  EXPECT_TRUE(options.profiler.logs);
  EXPECT_FALSE(options.batches.uneven_batches);
  EXPECT_EQ(options.train.source, Texts{"-"});
  EXPECT_TRUE(options.continues);
  EXPECT_EQ(options.initial_learning_rate(), 0.001);
  EXPECT_EQ(parse({}).initial_learning_rate(), 1);
}

TEST(CommandLine, NamesWhatIsWrong) {
  expect_refusal({"-layer", "2"}, "unknown option -layer. Did you mean -layers?");
  expect_refusal({"-scheduled_sampling_scope", "sentence"}, "-scheduled_sampling_scope is an OpenNMT option");
  expect_refusal({"-layers"}, "-layers needs a value");
  expect_refusal({"-layers", "1", "-layers", "2"}, "given twice");
  expect_refusal({"stray"}, "unexpected argument 'stray'");
  expect_refusal({"-optim", "rmsprop"}, "-optim takes sgd, adam, adagrad or adadelta, not 'rmsprop'");
  expect_refusal({"-profiler", "maybe"}, "true or false");
  for (const char* value : {"0", "-1", "2.5", "2x", "", "99999999999"})
    expect_refusal({"-layers", value}, "-layers takes");
  for (const char* value : {"1", "-0.1", "nan", "0,5"}) expect_refusal({"-dropout", value}, "from 0 to below 1");
  expect_refusal({"-learning_rate", "inf"}, "-learning_rate takes");
}

TEST(Sources, TheHighestWinsInAnyOrder) {
  std::array sources{Source::preset, Source::checkpoint, Source::data_file, Source::config_file, Source::command_line};
  do {
    int value = -1;
    OptionTable table;
    table.add("value", value, {0}, "");
    Source highest = Source::built_in;
    for (const Source source : sources) {
      const auto differing = table.merge({{"value", static_cast<int>(source)}}, {source});
      EXPECT_EQ(differing.size(), source < highest ? 1 : 0);
      highest = std::max(highest, source);
      EXPECT_EQ(value, static_cast<int>(highest));
      EXPECT_EQ(table.find("value").origin.source, highest);
    }
  } while (std::ranges::next_permutation(sources).found);
}

using Configuration = WithFiles;

TEST_F(Configuration, ReadsBothFormsAndLosesToTheCommandLine) {
  for (const char* text : {"\ufeff# a = b\r\nlayers: 3\r\nprofiler: yes\r\nsave_model: a=b\r\nseed: 1 # why\r\n",
                           "# a: b\n\nlayers = 3\nprofiler=true\nsave_model = a=b\nseed = 1"}) {
    const TrainOptions options = parse({"-config", write("run", text), "-seed", "2"});
    EXPECT_EQ(options.model.layers, 3);
    EXPECT_TRUE(options.profiler.logs);
    EXPECT_EQ(options.save_model, "a=b");
    EXPECT_EQ(options.seed, 2);
  }
  EXPECT_EQ(parse({"-config", write("run", "")}).model.layers, 2);
}

TEST_F(Configuration, NamesTheFileAndLine) {
  expect_refusal({"-config", write("run", "seed: 1\nlayer: 2\n")}, "run, line 2: unknown option -layer");
  expect_refusal({"-config", write("run", "seed = 1\n\nlayers = x\n")}, "run, line 3: -layers takes");
  expect_refusal({"-config", write("run", "seed = 1\nlayers\n")}, "run, line 2: expected 'name = value'");
  expect_refusal({"-config", write("run", "seed: 1\nseed: 2\n")}, "run, line 2: seed is set twice");
  expect_refusal({"-config", write("run", "seed: [1, 2]\n")}, "run, line 1: seed takes one value");
  expect_refusal({"-config", write("run", "seed: ''\n")}, "run, line 1: -seed takes");
  expect_refusal({"-config", write("run", "- seed\n")}, "expected 'name: value'");
  expect_refusal({"-config", write("run", "seed: [1\n")}, "not valid YAML");
}

TEST_F(Configuration, WhatIsSavedReadsBackTheSame) {
  const auto values = [&](const Arguments& arguments) {
    TrainOptions options;
    OptionTable table;
    declare(table, options);
    parse_command_line(arguments, table);
    write_file(path("saved"), config_text(table));
    return table.to_json();
  };
  const nlohmann::json given = values(
      {"-save_model", "a: #b=c ", "-train_src", "null", "-learning_rate", "0.1234567890123", "-decay", "epoch_only"});
  EXPECT_EQ(values({"-config", path("saved")}), given);
}

}  // namespace
}  // namespace nmt::test
