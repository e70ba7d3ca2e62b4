#include "nmt/options/opennmt_py.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "nmt/base/errors.h"

namespace nmt {

void refuse_opennmt_py(const Texts& keys, const std::string& path, const OptionTable& table) {
  static const std::map<std::string, std::string> counterparts{
      {"data.path_src", "train_src, and valid_src for the corpus named valid"},
      {"data.path_tgt", "train_tgt, and valid_tgt for the corpus named valid"},
      {"batch_type", "max_tokens"},
      {"bucket_size", "not needed"},
      {"gpu_ranks", "gpuid, counted from 1"},
      {"hidden_size", "rnn_size"},
      {"keep_checkpoint", "keep_checkpoints"},
      {"save_checkpoint_steps", "save_every"},
      {"share_vocab", "subword_joint"},
      {"train_steps", "max_steps"},
      {"transforms", "subword_vocab_size, src_seq_length and tgt_seq_length"},
      {"valid_steps", "valid_every"},
      {"world_size", "mpirun -n"}};
  Texts advice;
  for (const std::string& key : keys) {
    if (const auto found = counterparts.find(key); found != counterparts.end() && !table.has(key))
      advice.push_back(fmt::format("{} is {}", key, found->second));
  }
  if (advice.empty()) return;
  if (std::ranges::count(keys, "batch_size") > 0) advice.emplace_back("batch_size is max_batch_size");
  throw UsageError("{} is a configuration of OpenNMT-py, and nmt has the options of OpenNMT for Lua. Here, {}", path,
                   fmt::join(advice, "; "));
}

}  // namespace nmt
