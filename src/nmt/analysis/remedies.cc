#include "nmt/analysis/remedies.h"

#include <charconv>

#include "nmt/base/numbers.h"

namespace nmt {

double Remedies::number(const char* name) const { return option(name).is_number() ? option(name).get<double>() : 0; }

bool Remedies::names_file(const char* name) const {
  const nlohmann::json none = "";
  return !option(name).is_null() && option(name) != none;
}

bool Remedies::may_take_cudnn() const {
  return on_cuda() && option("cudnn") == "none" && option("dropout_type") != "variational";
}

std::string Remedies::less_work(const Part& part) const {
  if (!record_.has_our_flags()) return "";
  if (!trains()) {
    if (part.name == "generator" && option("shortlist") == false)
      return " A model that is exported with a shortlist does less work under -shortlist.";
    const bool grows_with_beam =
        part.name == "decoder" || part.name == "generator" || part.name == "softmax" || part.name == "search";
    return grows_with_beam && number("beam_size") > 1 ? " A lower -beam_size does less work." : "";
  }
  if (part.name == kOutputLayer) return smaller_output_layer(part.seconds);
  if (part.name == "encoder" && may_take_cudnn()) return " Try -cudnn RNN.";
  if (part.name == "encoder" || part.name == "decoder") return " It grows with -layers, and with -rnn_size squared.";
  if (part.name == "optimizer") return " It is paid once an update." + larger_batches();
  return part.name == "save" ? " Raise -save_every." : "";
}

// A log or a pasted tree does not say how its vocabulary was made.
std::string Remedies::smaller_output_layer(double seconds) const {
  if (record_.sampled_softmax() > 0) return " It grows with -sampled_softmax.";
  const bool is_given =
      names_file("tgt_subword_model") || names_file("tgt_vocab") || option("tgt_vocab_size").is_null();
  const bool has_pieces = names_file("tgt_subword_model") || number("subword_vocab_size") > 0;
  const auto words = record_.model.find("target_words");
  const std::string size = words == record_.model.end()
                               ? ""
                               : fmt::format(" of {} {}", with_commas(words->second), has_pieces ? "pieces" : "words");
  const char* flag = has_pieces ? " with -subword_vocab_size" : " with -tgt_vocab_size";
  return fmt::format(
      " It grows with the target vocabulary{}: halving that{} would save at most {:.4g} s. "
      "{}-sampled_softmax does less work on the same vocabulary.",
      size, is_given ? "" : flag, seconds / 2,
      !on_host() || record_.sparse_gradient() ? "" : "-sparse_gradient does less work for the same loss, and ");
}

std::string Remedies::faster(std::string_view path, Bound bound) const {
  if (!record_.has_our_flags()) return "";
  if (path.starts_with("encoder") && may_take_cudnn()) return " Try -cudnn RNN.";
  const bool in_loop = path.find("recurrence") != std::string_view::npos;
  if (in_loop && on_cuda() && option("cuda_graphs") == false) return " Try -cuda_graphs true.";
  if (in_loop) return " Its GEMMs have a row for each sentence." + larger_batches();
  return bound == Bound::latency ? larger_batches() : "";
}

// A higher limit helps only if the batches reach the present one.
std::string Remedies::larger_batches() const {
  constexpr double kNearlyFull = 0.7;
  if (!record_.has_our_flags()) return "";
  const auto reaches = [&](std::int64_t count, double limit) {
    return static_cast<double>(count) >= kNearlyFull * limit * static_cast<double>(epoch_.batches);
  };
  const bool are_full = reaches(epoch_.sentences, number(trains() ? "max_batch_size" : "batch_size"));
  const bool has_cap = number("max_tokens") > 0;
  if (has_cap && reaches(epoch_.tokens.source, number("max_tokens")))
    return are_full ? " Try a larger -max_tokens and -max_batch_size." : " Try a larger -max_tokens.";
  if (are_full) return fmt::format(" Try a larger {}.", trains() ? "-max_batch_size" : "-batch_size");
  if (option("uneven_batches") == false) return " The batches are far from full: try -uneven_batches true.";
  return has_cap ? " Try a larger -max_tokens." : "";
}

std::string Remedies::lower_precision() const {
  constexpr int kFirstWithBf16 = 80;
  const std::string& gpu = record_.hardware.gpu;
  if (!trains() || !on_cuda() || record_.hardware.precision != "fp32") return "";
  const std::size_t mark = gpu.rfind("sm_");
  int architecture = kFirstWithBf16;
  if (mark != std::string::npos) std::from_chars(gpu.data() + mark + 3, gpu.data() + gpu.size(), architecture);
  if (architecture < kFirstWithBf16) return "";
  return " From sm_80 on, -precision bf16 has a higher peak.";
}

}  // namespace nmt
