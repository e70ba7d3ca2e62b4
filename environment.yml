# Builds and tests nmt without root. See docs/guides/installing.md.
name: nmt
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake
  - make
  - pkg-config
  - onednn>=3
  - libhwy
  - eigen
  - fmt
  - nlohmann_json
  - yaml-cpp
  - libsentencepiece
  - xxhash
  - zlib
  - libarchive
  - expat
  - icu
  - re2
  - openmpi
  - prometheus-cpp
  - libmicrohttpd
  - libopenblas
  - gtest
  - gmock
  - python>=3.10
  - curl
  - zstd
