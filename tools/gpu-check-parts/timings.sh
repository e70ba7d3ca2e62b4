# shellcheck shell=bash disable=SC2154
# The steps of tools/gpu-check that measure time. A slow result is reported, and fails nothing.

epochs=4 # The first is a warm-up.
gpu_seconds=''

median() { sort -g | awk '{ values[NR] = $1 } END { if (NR > 0) printf "%.4g\n", values[int((NR + 1) / 2)] }'; }

# print_speed LOG: the time of a profiled run's last epoch, and the line on the host's part in it.
print_speed() {
  if $emulated; then return; fi
  {
    echo "$(values_in "$1" 'profile: train:[{]total:([^,]+)' | tail -n 1) s, on $(sed -n 's/.*Back end: //p' "$logs/$1.log")"
    tac "$logs/$1.log" | sed -nE 's/.*INFO\] (The run is launch-bound).*/\1./p; s/.*INFO\] ((gpu|opencl): .*)/\1/p; /^(gpu|opencl): /q' | tac || true
  } | say_indented
}

time_gpu_epochs() {
  local options=("${epoch[@]}" "${on_device[@]}" -report_every 1000000000)
  if [[ $config ]] || $emulated; then epochs=1; fi
  options+=(-end_epoch "$epochs")
  if train train-gpu 40 "${options[@]}"; then mv "$work/model" "$work/trained"; fi
  train train-gpu-profiled 40 "${options[@]}" -profiler_output "$logs/gpu.json" || return 0
  print_speed train-gpu-profiled
  say "Libraries:$(sed -n '/"libraries"/,/}/{/": "/p}' "$logs/gpu.json" | tr -d '"\n' | tr -s ' ')"
  ((epochs > 1)) || return 0

  # An unprofiled epoch has one iteration line, whose speed gives its time.
  local tokens
  tokens=$(values_in train-gpu-profiled ' ([0-9,]+) source and' | sed -n 1p)
  gpu_seconds=$(values_in train-gpu 'Source tokens/s ([0-9]+)' | awk -v tokens="$tokens" 'NR > 1 { print tokens / $1 }' | median)
  say "A warm epoch takes ${gpu_seconds:-?} s, or $(values_in train-gpu-profiled 'profile: train:[{]total:([^,]+)' |
    sed 1d | median) s with the profiler (medians of $((epochs - 1)))."
}

time_cpu_epoch() {
  train train-cpu 300 "${epoch[@]}" -end_epoch 1 -report_every 1000000000 -gpuid 0 -profiler_output "$logs/cpu.json" || return 0
  print_cpu_against_gpu train-cpu train-gpu-profiled
}

# A whole epoch can take a CPU minutes, so this step times a few batches. The table says that its figures are projected.
project_cpu_epoch() {
  check project-cpu 30 "${ours[@]}" "$build/bin/nmt-train" "${epoch[@]}" -gpuid 0 -profiler_steps 8 || return 0
  print_cpu_against_gpu project-cpu train-gpu-profiled
}

time_pytorch() {
  if [[ -z $gpu_seconds ]] || ! run find-pytorch 60 "$python" -c 'import torch; assert torch.cuda.is_available()'; then
    say "SKIP     PyTorch (it needs a GPU build of torch, a real GPU, and no --config)"
    return
  fi
  local precision time fastest=''
  for precision in tf32 bf16; do
    check "train-pytorch-$precision" 90 "$python" "$root/tools/torch-baseline" "${text[0]}" "${text[1]}" \
      --precision "$precision" --learning_rate "$calm_rate" --epochs "$epochs" || continue
    time=$(values_in "train-pytorch-$precision" 'profile: train:(.+)' | sed 1d | median)
    echo "$time s, on $(sed -n 's/^Back end: //p' "$logs/train-pytorch-$precision.log")" | say_indented
    fastest=$(printf '%s\n' "$time" ${fastest:+"$fastest"} | sort -g | sed -n 1p)
  done
  [[ -z $fastest ]] || say "$(awk -v ours="$gpu_seconds" -v theirs="$fastest" 'BEGIN {
    printf "nmt is %.1f times as fast as PyTorch in its faster mode: %s s against %s s.", theirs / ours, ours, theirs }')"
}

# print_cpu_against_gpu CPU_LOG GPU_LOG: the nodes of OpenNMT's published profiles, from each run's last epoch.
print_cpu_against_gpu() {
  [[ -f $logs/$2.log ]] && grep -q 'profile: train' "$logs/$2.log" || return 0
  last_profile() {
    awk '/(profile|projection): train/ { kept = $0 } /PROJECTED/ { kept = kept "\n" $0 } END { print kept }' "$logs/$1.log"
  }
  last_profile "$1" >"$work/CPU"
  last_profile "$2" >"$work/GPU"
  if check "table-${2#train-}" 10 "${ours[@]}" "$build/bin/nmt-profile" compare "$work/CPU" "$work/GPU" && ! $emulated; then
    { sed -n 's/.*Back end: //p' "$logs/$1.log" "$logs/$2.log" && cat "$logs/table-${2#train-}.log"; } | say_indented
  fi
}

# print_prediction_error NAME DEVICE: predicts the CPU's epoch on the device, and sets that beside the GPU's real one.
print_prediction_error() {
  local profile=("${ours[@]}" "$build/bin/nmt-profile")
  check "predict-$1" 10 "${profile[@]}" predict "$logs/cpu.json" -device "$2" -output "$logs/$1.json" || return 0
  check "error-$1" 10 "${profile[@]}" compare "$logs/gpu.json" "$logs/$1.json" -depth 4 || return 0
  $emulated || sed -n "1,/^$/p; /^$1 (/,/^$/p" "$logs/error-$1.log" | say_indented
}

check_prediction() {
  if [[ ! -f $logs/cpu.json || ! -f $logs/gpu.json ]]; then
    say "SKIP     the prediction, for want of an epoch on each device"
    return
  fi
  local sheet name duration=20 quick=()
  if $emulated; then duration=1 quick=(NMT_EMULATED_ARITHMETIC=0); fi
  if check calibrate 60 "${ours[@]}" "${quick[@]}" "$build/bin/nmt-profile" calibrate "${on_device[@]}" -seconds "$duration" \
    -output "$logs/device.json"; then
    print_prediction_error calibration "$logs/device.json"
  fi
  for sheet in "$root"/configs/devices/*.json; do
    name=$(basename "$sheet" .json)
    if sed -n 's/.*Back end: //p' "$logs/train-gpu-profiled.log" | tr -d ' ' | grep -qiE "(NVIDIA|Tesla|GeForce)$name"; then
      print_prediction_error "sheet-$name" "$sheet"
    fi
  done
}

time_translation() {
  if $emulated || [[ ! -f $work/trained ]]; then return; fi
  local precision
  for precision in fp32 auto; do
    check "translate-timed-$precision" 60 "${ours[@]}" "$build/bin/nmt-translate" -model "$work/trained" "${on_device[@]}" \
      -src "${text[2]}" -output "$work/translations" -max_sent_length 30 -precision "$precision" -profiler || continue
    sed -nE 's/.*INFO\] +(Profile.*|translate .*)/\1/p' "$logs/translate-timed-$precision.log" | say_indented
  done
}

# Nsight Compute needs a permission that many machines withhold, so its failure fails nothing.
time_kernels() {
  local ncu
  ncu=$(PATH=$PATH:/usr/local/cuda/bin command -v ncu || true)
  if ! $emulated && [[ $ncu && -z $opencl ]] && run kernel-times 60 "${ours[@]}" "$ncu" --clock-control none --cache-control none \
    --metrics gpu__time_duration.sum --print-summary per-kernel "$build/bin/nmt-train" -gpuid 1 -cuda_graphs false \
    -preset none -train_src "${text[0]}" -train_tgt "${text[1]}" -max_steps 1 -save_model "$work/ncu"; then
    say "Each kernel's time in one batch is in the log kernel-times."
  else
    say "SKIP     kernel times (they need ncu, CUDA on a real GPU, and access to its counters)"
  fi
}

# time_published_settings SETTING...: whole epochs on synthetic text that fills the vocabularies. The CPU runs one, and
# the GPU's second is the one shown.
time_published_settings() {
  local setting words pairs=6000 options
  for setting; do
    words=${setting#*-} words=${words%k}000
    if $emulated; then words=30 pairs=4; fi
    check "text-$setting" 20 "${ours[@]}" "$build/bin/nmt-bench" -output "$work/$setting" -vocab_size "$words" \
      -synthetic_pairs "$pairs" -repeats 0 || continue
    options=(-config "$root/configs/published-$setting.yaml" -train_src "$work/$setting"/*.src
      -train_tgt "$work/$setting"/*.tgt -learning_rate "$calm_rate" -report_every 1000000000 "${tiny[@]}")
    train "train-gpu-$setting" 60 "${options[@]}" "${on_device[@]}" -end_epoch 2 || continue
    print_speed "train-gpu-$setting"
    train "train-cpu-$setting" 300 "${options[@]}" -gpuid 0 || continue
    print_cpu_against_gpu "train-cpu-$setting" "train-gpu-$setting"
    agree "perplexity-$setting" 0.01 "$(first_epoch "train-cpu-$setting")" "$(first_epoch "train-gpu-$setting")"
  done
}
