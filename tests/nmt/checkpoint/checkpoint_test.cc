#include "nmt/checkpoint/checkpoint.h"

#include <cmath>
#include <cstring>

#include "nmt/base/option_table.h"
#include "support/backends.h"
#include "support/files.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

class Checkpoints : public WithFiles {
 protected:
  Checkpoints() { save(); }

  void save() {
    ModelOptions options = model_->options();
    OptionTable table;
    declare(table, options);
    save_checkpoint(file(), *model_, {table.to_json()});
  }

  [[nodiscard]] std::string file() const { return path("model"); }
  Model& model() { return *model_; }

  // Opens a copy without a checksum, in whose header `from` has become `to`.
  void open_edited(const std::string& from, const std::string& to) {
    std::string bytes = read_file(file());
    bytes.replace(bytes.find("checksum"), 1, "_");
    bytes.replace(bytes.find(from), to.size(), to);
    const Checkpoint edited(write("edited", bytes));
  }

 private:
  kernels::ReferenceBackend<float> backend_;
  std::unique_ptr<Model> model_ = tiny_model(backend_);
};

class MovedCheckpoints : public Checkpoints, public testing::WithParamInterface<BackendCase> {};
INSTANTIATE_TEST_SUITE_P(Conformance, MovedCheckpoints, testing::ValuesIn(backend_cases()),
                         testing::PrintToStringParamName());

TEST_P(MovedCheckpoints, ComeBackUnchanged) {
  const auto backend = GetParam().make();
  const Checkpoint checkpoint(file());
  const auto loaded = checkpoint.load_model(*backend);
  EXPECT_EQ(loaded->vocabularies().target.words(), model().vocabularies().target.words());
  EXPECT_EQ(to_host(*backend, loaded->parameters().generator.weight->value()),
            to_host(model().backend(), model().parameters().generator.weight->value()));
  save_checkpoint(path("again"), *loaded, {checkpoint.options()});
  EXPECT_EQ(read_file(path("again")), read_file(file()));
}

TEST_F(Checkpoints, EveryTruncationIsRefused) {
  const std::string bytes = read_file(file());
  for (std::size_t size = 0; size < bytes.size(); size += size < 16 ? 1 : 97) {
    EXPECT_THAT([&] { Checkpoint(write("cut", bytes.substr(0, size))); },
                fails_with(size < 8 ? "not a safetensors" : "truncated"));
  }
}

TEST_F(Checkpoints, AnAlteredByteIsRefusedOrChangesNothing) {
  const std::string bytes = read_file(file());
  kernels::ReferenceBackend<float> backend;
  for (std::size_t at = 0; at < bytes.size(); at += 7) {
    std::string altered = bytes;
    altered[at] ^= 1;
    try {
      const Checkpoint checkpoint(write("altered", altered));
      save_checkpoint(path("again"), *checkpoint.load_model(backend), {checkpoint.options()});
      ASSERT_EQ(read_file(path("again")), bytes) << "byte " << at;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr(path("altered")));
    }
  }
}

TEST_F(Checkpoints, SayWhatDoesNotFit) {
  EXPECT_THAT([&] { open_edited(R"("format_version":"1")", R"("format_version":"2")"); },
              fails_with("format version 2"));
  EXPECT_THAT([&] { open_edited(R"(rnn_size\":6)", R"(rnn_size\":8)"); }, fails_with("has the shape [24, 5]"));
  EXPECT_THAT([&] { open_edited(R"(layers\":2)", R"(layers\":3)"); },
              fails_with("lacks the tensor encoder.rnn.weight_ih_l2"));
  EXPECT_THAT([&] { open_edited(R"(layers\":2)", R"(layers\":1)"); }, fails_with("has no place"));
  EXPECT_THAT([&] { open_edited(R"(layers\":2)", R"(layers\":0)"); }, fails_with("its option layers is '0'"));
  EXPECT_THAT([&] { open_edited(R"("text_rules":"3")", R"("text_rules":"4")"); }, fails_with("Upgrade nmt"));
  EXPECT_THAT([&] { open_edited("F32", "I32"); }, fails_with("is I32, and not F32"));
  EXPECT_THAT([&] { Checkpoint(write("text", "a line of text\n")); }, fails_with("not a safetensors file"));
}

TEST_F(Checkpoints, TensorsCoverTheFileOnceFromAnAlignedStart) {
  const std::string bytes = read_file(file());
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, bytes.data(), sizeof(header_bytes));
  EXPECT_EQ((sizeof(header_bytes) + header_bytes) % 64, 0);
  EXPECT_THAT([&] { Checkpoint(write("longer", bytes + "more")); }, fails_with("belong to no tensor"));

  const std::string header = R"({"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},)"
                             R"("b":{"dtype":"F32","shape":[2],"data_offsets":[4,12]}})";
  const std::string length = static_cast<char>(header.size()) + std::string(7, '\0');
  EXPECT_THAT([&] { Checkpoint(write("overlap", length + header + std::string(12, '\0'))); },
              fails_with("its tensors overlap"));
}

TEST_F(Checkpoints, WeightsThatAreNotFiniteNeverReplaceTheOldFile) {
  const std::string before = read_file(file());
  model().backend().upload(std::vector<float>{INFINITY}.data(),
                           model().parameters().generator.bias->value().columns(2, 1));
  EXPECT_THAT([&] { save(); }, fails_with("generator.bias is no longer finite"));
  EXPECT_EQ(read_file(file()), before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("")), {}), 2);  // the model and the log
}

}  // namespace
}  // namespace nmt::test
