# OpenNMT's published experiment, on synthetic text that fills the vocabularies. Without a GPU, add -gpuid 0.
network: [2x500, 4x1000]
vocab_size: [50000, 100000]
gpuid: [0, 1]
cudnn: [none, RNN]
batch_size: 64
