# Multi30K English-German, lower-cased and tokenised. Run `tools/get-corpus multi30k` first, from the repository's root.
preset: none
train_src: data/multi30k/train.tok.en
train_tgt: data/multi30k/train.tok.de
valid_src: data/multi30k/val.tok.en
valid_tgt: data/multi30k/val.tok.de
save_model: multi30k

subword_vocab_size: 6000
subword_type: bpe
src_seq_length: 100
tgt_seq_length: 100

layers: 1
rnn_size: 256
word_vec_size: 256
encoder_type: dbrnn
share_decoder_embeddings: true
dropout: 0.3
dropout_input: true
label_smoothing: 0.1

optim: adam
learning_rate: 0.003
warmup_steps: 100
decay: epoch_only
start_decay_at: 10
learning_rate_decay: 0.65
average_decay: 0.001
max_batch_size: 64
uneven_batches: true
end_epoch: 15
validation_metric: bleu
bleu_tokenize: none
keep_checkpoints: 1
report_every: 500
