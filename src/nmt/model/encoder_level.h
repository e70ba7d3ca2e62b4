#pragma once

#include <array>
#include <vector>

#include "nmt/model/model_options.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// The sentences at one length, for the encoder's layers that read them so. Only a pyramid has more than one level: each
// of its positions stands for a group of neighbours in the level below.
class EncoderLevel {
 public:
  // `below` is null for the level of the words, and `width` is the most values that a layer's input has.
  EncoderLevel(const ExecutionContext& context, const ModelOptions& options, Extent extent, int width,
               const EncoderLevel* below);
  EncoderLevel(const EncoderLevel&) = delete;
  EncoderLevel& operator=(const EncoderLevel&) = delete;

  // Uploads the maps. The level below must be prepared already.
  void prepare(const Batch& batch, const DropoutSeed& dropout);

  [[nodiscard]] const SequenceBatch& sequences() const { return sequences_; }
  [[nodiscard]] SequenceBatch& sequences() { return sequences_; }
  // Each stack has one matrix that passes from layer to layer, up or down, in sentence order.
  [[nodiscard]] Matrix flow(int stack) const { return sequences_.all(flows_[stack]); }

  // These two move the output of the level below into this one's flow, and its gradient back.
  void group() const;
  void ungroup() const;

  // Each map's comment says what it is indexed by, and what it gives.
  struct Maps {
    std::array<IndexBuffer, 2> reading_order;  // row -> the row that a direction reads there; its own inverse
    IndexBuffer last_rows;                     // sentence -> its last row
    IndexBuffer ending_sentences;              // row -> the sentence that ends there
    IndexBuffer slots;                         // sentence -> its slot
    IndexBuffer slot_sentences;                // slot -> its sentence
  };
  [[nodiscard]] const Maps& maps() const { return maps_; }

 private:
  // One place in every group, such as the first of its neighbours.
  struct GroupPlace {
    IndexBuffer members;  // row -> the row below that has this place in its group
    IndexBuffer groups;   // row below -> its group's row, if it has this place
  };

  void upload_maps();
  void upload_groups(const SequenceBatch& below);
  [[nodiscard]] Matrix columns_of(int place) const;

  ExecutionContext context_;
  const ModelOptions& options_;
  const EncoderLevel* below_;
  SequenceBatch sequences_;
  std::vector<Matrix> flows_;
  Maps maps_;
  std::vector<GroupPlace> places_;
};

// Returns room enough for the packed level above one of this extent.
[[nodiscard]] Extent reduced(Extent extent, int reduction);

}  // namespace nmt
