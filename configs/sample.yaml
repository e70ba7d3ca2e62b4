# A small model for the synthetic English-French sample. Run it from the repository's root.
preset: none
train_src: data/sample/train.en
train_tgt: data/sample/train.fr
valid_src: data/sample/valid.en
valid_tgt: data/sample/valid.fr
save_model: sample

rnn_size: 128
word_vec_size: 64
encoder_type: dbrnn
brnn_merge: concat
dropout: 0.1
param_init: 0.2

optim: adam
learning_rate: 0.005
max_batch_size: 32
start_decay_at: 5
learning_rate_decay: 0.5
end_epoch: 8
save_every_epochs: 8
report_every: 500
