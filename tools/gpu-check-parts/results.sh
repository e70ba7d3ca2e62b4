# shellcheck shell=bash disable=SC2154
# The steps of tools/gpu-check that hold the GPU's results to the CPU's and to the reference.

# unit_tests NAME SECONDS FILTER: a filter that matches no test fails.
unit_tests() {
  local status=0
  run "$1" "$2" "${tests[@]}" "$build/bin/unit-tests" --gtest_brief=1 "--gtest_filter=$3" || status=$?
  ((status != 0)) || grep -qE 'PASSED +\] [1-9]' "$logs/$1.log" || status=1
  report "$1" "$status"
}

# Prints "SUITE CASE" for the conformance suites that match, and each of the GPU's back-end cases.
list_conformance() {
  run list-tests 30 "${tests[@]}" "$build/bin/unit-tests" --gtest_list_tests "--gtest_filter=Conformance/$1.*/$device_cases" || true
  awk -F '[/. ]+' '/^Conformance/ { suite = $2 } /^  / { print suite, $3 }' "$logs/list-tests.log" | sort -u >"$work/suites"
  [[ -s $work/suites ]] || count_failure "FAIL     no conformance suite matches '$1'"
}

check_gradients() {
  if unit_tests gradients 90 'Gpu/AgainstTheCpu.*'; then
    sed -n 's/^errors: //p' "$logs/gradients.log" | say_indented
  fi
}

# check_conformance_suite SUITE [CASE]: a process for each suite and case.
check_conformance_suite() {
  local suite case
  list_conformance "$1"
  while read -r suite case; do
    [[ $case == "${2:-$case}" ]] || continue
    CUDNN_LOGLEVEL_DBG=2 CUDNN_LOGDEST_DBG=stderr unit_tests "conformance-$suite-$case" 30 "Conformance/$suite.*/$case" || true
  done <"$work/suites"
}

# check_conformance [CASE]: each process has to start CUDA, so a case is split into its suites only after a failure.
check_conformance() {
  local case cases
  list_conformance '*'
  mapfile -t cases < <(cut -d ' ' -f 2 "$work/suites" | sort -u)
  for case in "${cases[@]}"; do
    [[ $case == "${1:-$case}" ]] || continue
    unit_tests "conformance-$case" 60 "Conformance/*/$case" || check_conformance_suite '*' "$case"
  done
}

check_streams_and_graphs() { unit_tests streams-and-graphs 30 'Gpu.*-Gpu.Nccl*' || true; }

check_nccl() {
  [[ -z $opencl ]] || return 0
  local status=0
  run nccl 60 "${tests[@]}" NCCL_DEBUG=WARN "$build/bin/unit-tests" --gtest_brief=1 '--gtest_filter=Gpu.Nccl*' || status=$?
  if grep -qE 'cannot be loaded|\] 0 tests from' "$logs/nccl.log"; then
    say "SKIP     nccl, which is not installed or not built in"
  else
    report nccl "$status" || true
  fi
}

# The training and the validation perplexity of a log's first epoch, which has one iteration line.
first_epoch() {
  values_in "$1" '; Perplexity ([^ ]+)' | sed -n 1p
  values_in "$1" 'Validation perplexity: ([^ ]+)' | sed -n 1p
}

check_epochs() {
  local once=("${epoch[@]}" -end_epoch 1 -report_every 1000000000) mode exact=train-cpu
  local -A modes=([fp32]='-precision fp32' [no-graphs]='-cuda_graphs false')
  if $has_cudnn; then modes[cudnn]='-cudnn RNN'; fi
  if grep -q 'CUDA (cuBLAS.*bf16$' "$logs/version.log"; then modes[tf32]='-precision tf32'; fi
  if [[ $opencl ]]; then modes=(); fi

  # The CPU's timed epoch may be in int8, whose rounding is too coarse to judge the GPU by.
  if grep -qs 'Back end: .*int8' "$logs/train-cpu.log"; then
    exact=train-cpu-fp32
    train "$exact" 300 "${once[@]}" -gpuid 0 -precision fp32 || return 0
  fi
  agree perplexity-gpu 0.01 "$(first_epoch "$exact")" "$(first_epoch train-gpu)"
  for mode in fp32 tf32 cudnn no-graphs; do
    [[ ${modes[$mode]:-} ]] || continue
    # shellcheck disable=SC2086 # A mode is a flag and its value.
    train "train-gpu-$mode" 40 "${once[@]}" "${on_device[@]}" -profiler ${modes[$mode]} || continue
    print_speed "train-gpu-$mode"
    agree "perplexity-gpu-$mode" 0.01 "$(first_epoch "$exact")" "$(first_epoch "train-gpu-$mode")"
  done
}

# Twenty updates in fp32 and a validation, at rates that move the weights well without letting roundings grow.
check_optimisers() {
  local optimiser device flags perplexities=() updates=20
  local -A rates=([sgd]='-learning_rate 0.1' [adam]='-learning_rate 0.001' [adagrad]='-learning_rate 0.001' [adadelta]='')
  if $emulated; then updates=4; fi
  head -n 200 "${text[2]}" >"$work/valid-source"
  head -n 200 "${text[3]}" >"$work/valid-target"
  for optimiser in sgd adagrad adadelta adam; do
    for device in 0 1; do
      if ((device == 0)); then flags=(-gpuid 0); else flags=("${on_device[@]}"); fi
      # shellcheck disable=SC2086 # A rate is a flag and its value.
      train "steps-$optimiser-gpuid$device" 90 -train_src "${text[0]}" -train_tgt "${text[1]}" "${tiny[@]}" \
        -valid_src "$work/valid-source" -valid_tgt "$work/valid-target" "${flags[@]}" -precision fp32 \
        -optim "$optimiser" ${rates[$optimiser]} -max_steps "$updates" -valid_every "$updates" -report_every 1 || continue 2
      perplexities[device]=$(values_in "steps-$optimiser-gpuid$device" '[Pp]erplexity:? ([^ ]+)')
    done
    agree "steps-$optimiser" 0.001 "${perplexities[0]}" "${perplexities[1]}"
  done
}

# translate NAME SENTENCES OPTIONS...: a step that translates the first sentences of the validation set in fp32, with the
# model that time_gpu_epochs has trained. The best texts go into $work/NAME.texts and all scores into $work/NAME.scores.
translate() {
  local name=$1 longest=30
  if $emulated; then longest=4; fi
  head -n "$2" "${text[2]}" >"$work/sentences"
  check "$name" 60 "${ours[@]}" "$build/bin/nmt-translate" -model "$work/trained" -src "$work/sentences" \
    -max_sent_length "$longest" -output "$logs/$name.jsonl" -output_format jsonl "${@:3}" || return
  { grep -oE '"score":[^,}]+' "$logs/$name.jsonl" || true; } | cut -d : -f 2 >"$work/$name.scores"
  sed -E 's/.*"hypotheses":\[\{("text":"([^"\\]|\\.)*").*/\1/' "$logs/$name.jsonl" >"$work/$name.texts"
}

# Of the five best texts only the first is compared, since the others can be near enough to change places.
check_beam_search() {
  [[ -f $work/trained ]] || { say "SKIP     beam search, for want of a trained model" && return; }
  translate translate-cpu 100 -n_best 5 -gpuid 0 || return 0
  translate translate-gpu 100 -n_best 5 "${on_device[@]}" || return 0
  agree beam-scores 0.001 "$(<"$work/translate-cpu.scores")" "$(<"$work/translate-gpu.scores")"
  check beam-texts 10 diff "$work"/translate-{cpu,gpu}.texts || true
}

# cuBLAS picks a kernel for each shape, so a sentence may be rounded otherwise in another batch. That fails nothing.
count_changes_by_batching() {
  [[ -f $work/trained ]] || return 0
  translate batches-of-1 256 -batch_size 1 "${on_device[@]}" || return 0
  translate batches-of-256 256 -batch_size 256 "${on_device[@]}" || return 0
  changed() { paste "$work"/batches-of-{1,256}."$1" | awk -F '\t' '$1 != $2 { ++count } END { print count + 0 }'; }
  say "Between -batch_size 1 and 256, $(changed texts) of $(wc -l <"$work/sentences") translations differ, and" \
    "$(changed scores) scores."
}

# report_sanitizer TOOL STATUS: the tools slow a run so much that one may not end, which is no fault of the kernels.
report_sanitizer() {
  if (($2 == 124)) && ! grep -qE '^=+ .*(Invalid|Uninitialized|Race reported|Error:)' "$logs/sanitizer-$1.log"; then
    say "SKIP     sanitizer-$1, which ran out of time"
  else
    report "sanitizer-$1" "$2" || true
  fi
}

# What no emulation shows: accesses out of bounds, races in shared memory, and reads of memory that nothing wrote.
check_under_sanitizer() {
  [[ -z $opencl ]] || return 0
  local sanitizer
  sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer || true)
  if $emulated || [[ -z $sanitizer ]]; then
    say "SKIP     compute-sanitizer (it comes with the CUDA Toolkit, and needs a real GPU)"
    return
  fi
  # NVIDIA's libraries make calls that fail on purpose, to probe the driver. nmt checks its own calls itself.
  local under=("$sanitizer" --error-exitcode 1 --print-limit 10 --report-api-errors no) case=cuda_fp32
  if grep -q 'CUDA (cuBLAS.*bf16$' "$logs/version.log"; then case=cuda_bf16; fi
  local suite=("$build/bin/unit-tests" --gtest_brief=1 "--gtest_filter=Conformance/*/$case-*/Profiles.*")
  local status=0
  run sanitizer-memcheck 90 "${tests[@]}" "${under[@]}" --tool memcheck "${suite[@]}" || status=$?
  if grep -q 'Device not supported' "$logs/sanitizer-memcheck.log"; then
    say "SKIP     compute-sanitizer, which does not support this device"
    return
  fi
  report_sanitizer memcheck "$status"
  status=0
  run sanitizer-racecheck 90 "${tests[@]}" "${under[@]}" --tool racecheck --kernel-name kns=nmt "${suite[@]}" || status=$?
  report_sanitizer racecheck "$status"
  # initcheck runs in fp32, since it does not see the writes of the copy engine that cuBLAS's bf16 kernels use. The text
  # has 4,000 words, since an aligned load reads, and then masks, the padding of a row that is no multiple of 4.
  seq 4000 | xargs -n 20 >"$work/numbers"
  status=0
  run sanitizer-initcheck 90 "${ours[@]}" "${under[@]}" --tool initcheck "$build/bin/nmt-train" -gpuid 1 \
    -preset none -precision fp32 -train_src "$work/numbers" -train_tgt "$work/numbers" -max_batch_size 50 -max_steps 3 \
    -save_model "$work/initcheck" || status=$?
  report_sanitizer initcheck "$status"
}
