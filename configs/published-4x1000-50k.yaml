# A setting of OpenNMT's published profiles: 4 layers of 1000 units, and up to 50,000 words a side.
# Give -train_src and -train_tgt. A small corpus has fewer words than that: the log gives the actual sizes.
preset: none
save_model: published-4x1000-50k
layers: 4
rnn_size: 1000
word_vec_size: 500
src_vocab_size: 50000
tgt_vocab_size: 50000
max_batch_size: 64
end_epoch: 1
profiler: true
