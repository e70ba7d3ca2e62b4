#include "nmt/checkpoint/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/json.h"
#include "nmt/base/option_table.h"
#include "nmt/checkpoint/tensor_forms.h"
#include "nmt/data/pair_encoder.h"

namespace nmt {
namespace {

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

StoredMatrix stored(const Parameter& parameter, int member = 0) {
  return StoredMatrix::like(parameter, member_tensor(member, parameter.name), parameter.value());
}

// Gives rank 0's sink the shards in order, a slice at a time, so that no rank holds more than its own and a slice. An
// empty message ends each shard.
void gather_shards(const StoredMatrix& source, const Model& model, const TensorToWrite::Sink& sink) {
  Ranks& ranks = *model.split();
  const auto pass_on = [&](int owner, std::string_view slice) {
    std::vector<std::string_view> messages(ranks.size());
    messages[0] = slice;
    // The others need only know that there is more to come.
    if (!slice.empty()) std::fill(messages.begin() + 1, messages.end(), "+");
    const std::string message = ranks.all_to_all(messages, nullptr)[owner];
    if (ranks.is_root()) sink(values_in<float>(message));
    return !message.empty();
  };
  for (int owner = 0; owner < ranks.size(); ++owner) {
    if (owner == ranks.rank()) {
      for_each_slice(source.matrix, [&](kernels::Matrix slice, int /*first_row*/) {
        pass_on(owner, as_message(kernels::to_host(model.backend(), slice)));
      });
    }
    while (pass_on(owner, "")) {
    }
  }
}

}  // namespace

Metadata checkpoint_metadata(const nlohmann::json& options, const Vocabularies& vocabularies, int longest_source) {
  Metadata metadata = to_json_fields(vocabularies);
  metadata["format_version"] = dump_json(kCheckpointVersion);
  metadata["options"] = dump_json(options);
  if (longest_source > 0) metadata["longest_source"] = dump_json(longest_source);
  return metadata;
}

double vocabulary_header_bytes(const Vocabularies& vocabularies) {
  // A list of words is JSON inside a JSON string, so what needs an escape gets it twice.
  constexpr double kBytesPerWord = 5;
  const auto escaped_size = [](unsigned char byte) { return byte < ' ' ? 7 : byte == '"' || byte == '\\' ? 4 : 1; };
  double bytes = 0;
  const auto add = [&](const Vocabulary& vocabulary) {
    for (const std::string& word : vocabulary.words())
      bytes += std::transform_reduce(word.begin(), word.end(), kBytesPerWord, std::plus{}, escaped_size);
  };
  add(vocabularies.source);
  add(vocabularies.target);
  for (const std::vector<Vocabulary>& side : vocabularies.features) std::ranges::for_each(side, add);
  for (const Segmenter* side : {&vocabularies.source_segmenter, &vocabularies.target_segmenter}) {
    if (side->subwords) bytes += 4.0 / 3 * static_cast<double>(side->subwords->bytes().size());
  }
  return bytes;
}

void save_checkpoint(const std::string& path, const Model& model, const CheckpointExtras& extras) {
  std::vector<StoredMatrix> matrices = extras.matrices;
  for (const Parameter& parameter : model.parameters().all) matrices.push_back(stored(parameter));
  const bool writes = model.split() == nullptr || model.split()->is_root();
  TensorsToWrite tensors;
  for (const StoredMatrix& source : matrices) {
    const auto produce = [&](const TensorToWrite::Sink& sink) {
      const auto take = [&](std::span<const float> values) {
        if (!all_finite(values))
          throw Error("{} was not saved: {} is no longer finite. Lower -learning_rate", path, source.name);
        sink(values);
      };
      if (source.shard) return gather_shards(source, model, take);
      for_each_slice(source.matrix,
                     [&](kernels::Matrix slice, int /*first_row*/) { take(kernels::to_host(model.backend(), slice)); });
    };
    if (writes || source.shard) tensors.try_emplace(source.name, TensorToWrite{source.shape, produce});
  }
  if (!writes) {
    for (const auto& [name, tensor] : tensors) tensor.produce({});  // The file takes them in this order too.
    return;
  }
  Metadata metadata = checkpoint_metadata(extras.options, model.vocabularies(), extras.longest_source);
  if (!extras.training.is_null()) metadata["training"] = dump_json(extras.training);
  write_safetensors(path, std::move(metadata), tensors);
}

Checkpoint::Checkpoint(const std::string& path) : file_(path) {
  const nlohmann::json version = metadata("format_version");
  if (version.is_null()) throw Error("{} is not a checkpoint: its metadata has no format_version", path);
  if (version != kCheckpointVersion) {
    throw NewerFormat("{} has format version {}, but this release reads version {}. Upgrade nmt", path, version.dump(),
                      kCheckpointVersion);
  }

  options_ = metadata("options");
  if (options_.is_null()) options_ = nlohmann::json::object();
  if (!options_.is_object()) throw Error("{} is damaged: its options are not a JSON object", file_.path());
  OptionTable table;
  declare(table, model_options_);
  table.merge(options_, {Source::checkpoint, file_.path()});

  training_ = metadata("training");
  if (const nlohmann::json members = metadata("members"); !members.is_null()) {
    if (!members.is_number_unsigned() || members < 1 || members > kMaxMembers)
      throw Error("{} is damaged: it says that it has {} members", path, members.dump());
    members.get_to(members_);
  }
  vocabularies_ = from_json_fields([&](const std::string& key) { return file_.take_metadata(key); }, path);
  check_tensors();
}

void Checkpoint::check_tensors() try {
  const ModelParameters expected(model_options_, vocabularies_);
  std::set<std::string> scales;
  for (int member = 0; member < members_; ++member) {
    for (const Parameter& parameter : expected.all) {
      const std::string name = member_tensor(member, parameter.name);
      file_.expect(name, parameter.shape);
      if (file_.is_int8(name)) file_.expect(*scales.insert(scales_name(name)).first, {parameter.rows()});
    }
  }
  is_int8_ = !scales.empty();

  // Ignoring a layer or a direction would give wrong results in silence. Other tensors are no part of the model.
  for (const std::string& name : file_.names()) {
    if (expected.all.is_stray(name) && !scales.contains(name)) {
      throw Error("{}: tensor {} has no place in the model that its options describe", path(), name);
    }
  }
} catch (const UsageError& error) {
  throw Error("{}: {}", path(), error.what());
}

nlohmann::json Checkpoint::metadata(const std::string& key) const {
  const auto found = file_.metadata().find(key);
  if (found == file_.metadata().end()) return nullptr;
  try {
    return parse_json(found->second, path());
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is damaged: its {} is not JSON: {}", path(), key, error.what());
  }
}

int Checkpoint::longest_source() const {
  for (const nlohmann::json& length :
       {metadata("longest_source"), options_.value("src_seq_length", nlohmann::json())}) {
    if (length.is_number_unsigned() && length <= kMaxSentenceTokens) return length.get<int>();
  }
  return 0;
}

std::vector<Languages> Checkpoint::languages() const {
  const Texts sources = stored_texts(options_.value("src_lang", nlohmann::json::array()));
  const Texts targets = stored_texts(options_.value("tgt_lang", nlohmann::json::array()));
  return distinct_pairs(pair_languages(sources, targets, std::max<std::size_t>({sources.size(), targets.size(), 1})));
}

void Checkpoint::read(const std::string& name, std::int64_t first, std::span<float> values) const {
  file_.read(name, first, values);
  if (file_.is_int8(name)) apply_scales(file_, name, first, values);
  if (!all_finite(values)) throw Error("{}: tensor {} holds values that are not finite", path(), name);
}

std::optional<Shortlist> Checkpoint::read_shortlist() const {
  return nmt::read_shortlist(file_, vocabularies_.source.size(), vocabularies_.target.size());
}

std::unique_ptr<Model> Checkpoint::load_model(kernels::Backend& backend, kernels::Purpose purpose, int member) const {
  auto model = std::make_unique<Model>(backend, model_options_, vocabularies_, purpose);
  load_weights(*model, member);
  return model;
}

void Checkpoint::load_weights(Model& model, int member) const {
  for (const Parameter& parameter : model.parameters().all) load(stored(parameter, member), model.backend());
}

void Checkpoint::load(const StoredMatrix& destination, kernels::Backend& backend) const {
  file_.expect(destination.name, destination.shape);
  if (file_.is_int8(destination.name)) file_.expect(scales_name(destination.name), {destination.shape[0]});
  const std::int64_t values_per_word = destination.shape.size() > 1 ? destination.shape[1] : 1;
  const std::int64_t first = destination.shard ? destination.shard->first * values_per_word : 0;
  std::vector<float> values;
  for_each_slice(destination.matrix, [&](kernels::Matrix slice, int first_row) {
    values.resize(slice.size());
    read(destination.name, first + std::int64_t{first_row} * slice.cols, values);
    backend.upload(values.data(), slice);
  });
  if (destination.weight != nullptr) destination.weight->values_changed();
}

}  // namespace nmt
