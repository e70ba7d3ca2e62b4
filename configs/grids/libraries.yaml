# Each library for the CPU's GEMMs, against the batch size. Add -blas_library with two names to compare two BLASes.
network: 2x500
vocab_size: 30000
precision: fp32
gemm: [onednn, builtin, blas, eigen]
batch_size: [16, 32, 64, 128]
steps: 6
