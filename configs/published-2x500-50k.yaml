# A setting of OpenNMT's published profiles: 2 layers of 500 units, and up to 50,000 words a side.
# Give -train_src and -train_tgt. A small corpus has fewer words than that: the log gives the actual sizes.
preset: none
save_model: published-2x500-50k
layers: 2
rnn_size: 500
word_vec_size: 500
src_vocab_size: 50000
tgt_vocab_size: 50000
max_batch_size: 64
end_epoch: 1
profiler: true
