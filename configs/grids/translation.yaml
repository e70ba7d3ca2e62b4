# Translation speed against the batch size, at beam 5. The model is untrained, so each translation has 24 tokens.
task: translate
network: 2x500
vocab_size: 50000
batch_size: [1, 4, 16, 64]
sentences: 128
