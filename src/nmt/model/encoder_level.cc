#include "nmt/model/encoder_level.h"

namespace nmt {

Extent reduced(Extent extent, int reduction) {
  return {extent.width, kernels::divide_up(extent.steps, reduction),
          std::min(extent.rows, extent.rows / reduction + extent.width)};
}

EncoderLevel::EncoderLevel(const ExecutionContext& context, const ModelOptions& options, Extent extent, int width,
                           const EncoderLevel* below)
    : context_(context),
      options_(options),
      below_(below),
      sequences_(context, SequenceBatch::Side::source, extent, options),
      maps_{{context.workspace.indices(extent.rows), context.workspace.indices(extent.rows)},
            context.workspace.indices(extent.width),
            context.workspace.indices(extent.rows),
            context.workspace.indices(extent.width),
            context.workspace.indices(extent.width)} {
  for (int stack = 0; stack < options.encoder_stacks(); ++stack)
    flows_.push_back(context.workspace.matrix(extent.rows, std::max(width, options.rnn_size)));
  for (int place = 0; below != nullptr && place < options.pdbrnn_reduction; ++place)
    places_.push_back(
        {context.workspace.indices(extent.rows), context.workspace.indices(below->sequences_.extent().rows)});
}

void EncoderLevel::prepare(const Batch& batch, const DropoutSeed& dropout) {
  if (below_ == nullptr) {
    sequences_.set(source_lengths(batch));
  } else {
    const SequenceBatch& below = below_->sequences_;
    sequences_.set(below.by_sentence(
        [&](int sentence) { return kernels::divide_up(below.layout().length(sentence), options_.pdbrnn_reduction); }));
    upload_groups(below);
  }
  sequences_.seed_dropout(batch, dropout);
  upload_maps();
}

void EncoderLevel::upload_maps() {
  const SequenceLayout& layout = sequences_.layout();
  const auto last = [&](int sentence) { return layout.length(sentence) - 1; };
  maps_.reading_order[0].upload(sequences_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, step); }));
  if (options_.directions(0) == 2) {
    maps_.reading_order[1].upload(
        sequences_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, last(s) - step); }));
  }
  maps_.last_rows.upload(sequences_.by_sentence([&](int s) { return layout.row(s, last(s)); }));
  maps_.slots.upload(sequences_.by_sentence([&](int s) { return layout.slot(s); }));
  if (!context_.training()) return;

  maps_.ending_sentences.upload(
      sequences_.by_row(kNoIndex, [&](int s, int step) { return step == last(s) ? s : kNoIndex; }));
  maps_.slot_sentences.upload(sequences_.by_slot(kNoIndex, [](int s) { return s; }));
}

// Groups count from a sentence's end, so its first one may begin with places that are empty.
void EncoderLevel::upload_groups(const SequenceBatch& below) {
  const int size = options_.pdbrnn_reduction;
  const SequenceLayout& layout = sequences_.layout();
  const auto empty_places = [&](int s) { return layout.length(s) * size - below.layout().length(s); };
  for (int place = 0; place < size; ++place) {
    places_[place].members.upload(sequences_.by_row(kNoIndex, [&](int s, int step) {
      const int member = step * size + place - empty_places(s);
      return member < 0 ? kNoIndex : below.layout().row(s, member);
    }));
    if (!context_.training()) continue;
    places_[place].groups.upload(below.by_row(kNoIndex, [&](int s, int step) {
      const int position = step + empty_places(s);
      return position % size == place ? layout.row(s, position / size) : kNoIndex;
    }));
  }
}

Matrix EncoderLevel::columns_of(int place) const {
  return flow(0).columns(options_.pdbrnn_merge == Merge::concat ? place * options_.rnn_size : 0, options_.rnn_size);
}

void EncoderLevel::group() const {
  for (int place = 0; place < std::ssize(places_); ++place) {
    const bool adds = place > 0 && options_.pdbrnn_merge == Merge::sum;
    context_.move_rows({{below_->flow(0).columns(0, options_.rnn_size), places_[place].members.uploaded(),
                         columns_of(place), adds ? Write::add : Write::overwrite}});
  }
}

void EncoderLevel::ungroup() const {
  for (int place = 0; place < std::ssize(places_); ++place) {
    context_.move_rows({{columns_of(place), places_[place].groups.uploaded(),
                         below_->flow(0).columns(0, options_.rnn_size), place > 0 ? Write::add : Write::overwrite}});
  }
}

}  // namespace nmt
