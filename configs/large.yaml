# A start for a corpus of millions of raw pairs, on a GPU. These settings are common practice, and were not tuned.
# Add -train_src, -train_tgt, -valid_src, -valid_tgt and -gpuid. Check the cost first with -dry_run.
preset: none
save_model: large

subword_vocab_size: 32000
subword_coverage: 0.9999
src_seq_length: 100
tgt_seq_length: 100

layers: 4
rnn_size: 1024
word_vec_size: 1024
encoder_type: dbrnn
brnn_merge: concat
residual: true
share_decoder_embeddings: true
dropout: 0.2
label_smoothing: 0.1
param_init: 0.04

optim: adam
learning_rate: 0.0005
warmup_steps: 4000
start_decay_at: 4
learning_rate_decay: 0.5
average_decay: 0.0001
max_batch_size: 128
uneven_batches: true
accum_count: 2

valid_every: 5000
early_stopping: 10
save_every_minutes: 30
keep_checkpoints: 3
