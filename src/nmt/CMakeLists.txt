add_library(nmt_nmt STATIC
  cli/program.cc
  cli/runtime.cc
  cli/thread_count.cc
  data/batching.cc
  data/corpus.cc
  log.cc
  model/attention.cc
  model/decoder.cc
  model/embedding.cc
  model/encoder.cc
  model/generator.cc
  model/lstm_layer.cc
  model/model.cc
  model/model_options.cc
  model/network.cc
  model/stepped_lstm.cc
  model/timeline.cc
  model/weights.cc
  options/command_line.cc
  options/config_file.cc
  options/help.cc
  options/option_table.cc
  storage/checkpoint.cc
  storage/file.cc
  storage/safetensors.cc
  text/byte_source.cc
  text/line_reader.cc
  text/sentence_reader.cc
  text/vocabulary.cc
  train/optimizer.cc
  train/progress.cc
  train/train_options.cc
  train/trainer.cc
  train/training_run.cc
  train/training_state.cc
  translate/beam_search.cc
  translate/translate_options.cc
  translate/translation_run.cc
  translate/translation_writer.cc
  translate/translator.cc)
add_library(nmt::nmt ALIAS nmt_nmt)
set_target_properties(nmt_nmt PROPERTIES OUTPUT_NAME nmt)
target_link_libraries(nmt_nmt
  PUBLIC nmt::kernels fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::utf8proc PkgConfig::xxhash PkgConfig::yaml ZLIB::ZLIB)
set_source_files_properties(cli/program.cc PROPERTIES COMPILE_DEFINITIONS NMT_VERSION="${PROJECT_VERSION}")

foreach(program train translate)
  add_executable(nmt-${program} cli/${program}_main.cc)
  target_link_libraries(nmt-${program} PRIVATE nmt::nmt)
endforeach()
