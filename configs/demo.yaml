# OpenNMT's default model on its demo corpus. Run `tools/get-corpus demo-ende` first, from the repository's root.
preset: none
train_src: data/demo-ende/src-train.txt
train_tgt: data/demo-ende/tgt-train.txt
valid_src: data/demo-ende/src-val.txt
valid_tgt: data/demo-ende/tgt-val.txt
save_model: demo
end_epoch: 1
profiler: true
