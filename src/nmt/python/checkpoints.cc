#include <cstring>

#include "nmt/base/json.h"
#include "nmt/checkpoint/averaging.h"
#include "nmt/io/output_checks.h"
#include "nmt/python/bindings.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/translate/model_languages.h"
#include "nmt/translate/model_names.h"

namespace nmt::python {
namespace {

// Gives nmt.torch a checkpoint's weights and its tokens, so that the file and the text are read as everywhere else.
class CheckpointAccess {
 public:
  explicit CheckpointAccess(const nb::bytes& path)
      : model_({find_model(from_bytes(path))}),
        words_(model_.first().vocabularies()),
        parameters_(model_.first().model_options(), words_),
        languages_(model_.first()) {}

  [[nodiscard]] std::string describe() const {
    ModelOptions fitted = parameters_.options;
    OptionTable table;
    declare(table, fitted);
    return dump_json({{"options", table.to_json()},
                      {"source_sizes", words_.sizes(0)},
                      {"target_sizes", words_.sizes(1)},
                      {"time_shift_feature", words_.shifts_labels},
                      {"members", model_.first().members()}});
  }

  // Returns every weight in fp32, by its name in the file.
  [[nodiscard]] nb::dict read() const {
    nb::dict tensors;
    for_each_weight([&](const std::string& name, const Parameter& parameter, int member) {
      const std::vector<float> values = model_.values(parameter, member);
      tensors[name.c_str()] = nb::bytearray(values.data(), values.size() * sizeof(float));
    });
    return tensors;
  }

  void write(const nb::bytes& path, const nb::dict& weights, bool overwrite) const {
    check_paths({{"path", from_bytes(path), true, {.format = Output::Format::model}}}, overwrite);
    TensorsToWrite tensors;
    for_each_weight([&](const std::string& name, const Parameter& parameter, int /*member*/) {
      const auto bytes = nb::cast<nb::bytes>(weights[name.c_str()]);
      if (bytes.size() != parameter.size() * sizeof(float))
        throw Error("{} no longer has its size in the checkpoint", name);
      tensors[name] = {parameter.shape, [bytes](const TensorToWrite::Sink& sink) {
                         std::vector<float> values(bytes.size() / sizeof(float));
                         std::memcpy(values.data(), bytes.c_str(), bytes.size());
                         sink(values);
                       }};
    });
    write_safetensors(from_bytes(path), model_.metadata(), tensors);
  }

  // Returns a row for each token, with its word's id and then those of its labels. A source ends in its language's tag.
  [[nodiscard]] std::vector<std::vector<WordId>> tokenize(const std::string& text, int side,
                                                          const std::string& language) const {
    const TokenizedText tokens = side == 0 ? tokenize_source(text, words_) : tokenize_target(text, words_);
    if (tokens.uncut_length > tokens.ids.size()) throw Error("a text is past the limit of {} tokens", kMaxInputTokens);
    std::vector<std::vector<WordId>> rows;
    for (auto label = tokens.labels.begin(); const WordId id : tokens.ids) {
      rows.push_back({id});
      for (int i = 0; i < words_.feature_count(side); ++i) rows.back().push_back(*label++);
    }
    const std::optional<std::string> target = languages_.find_target(language);
    if (!target) throw languages_.lack_of_target();
    if (side == 0 && languages_.has_tags() && !rows.empty()) rows.push_back({words_.source.id(language_tag(*target))});
    return rows;
  }

 private:
  void for_each_weight(const auto& visit) const {
    for (int member = 0; member < model_.first().members(); ++member) {
      for (const Parameter& parameter : parameters_.all)
        visit(member_tensor(member, parameter.name), parameter, member);
    }
  }

  MeanModel model_;
  const Vocabularies& words_;
  ModelParameters parameters_;
  ModelLanguages languages_;
};

}  // namespace

void bind_checkpoints(nb::module_& module) {
  nb::class_<CheckpointAccess>(module, "Checkpoint")
      .def(nb::init<const nb::bytes&>())
      .def("describe", &CheckpointAccess::describe)
      .def("read", &CheckpointAccess::read)
      .def("write", &CheckpointAccess::write)
      .def("tokenize", &CheckpointAccess::tokenize);
}

}  // namespace nmt::python
