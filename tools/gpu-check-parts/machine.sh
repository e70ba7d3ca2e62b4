# shellcheck shell=bash disable=SC2034,SC2154
# Finds the libraries, the GPU and the data that the steps of tools/gpu-check use.

python=${PYTHON:-python3}
emulated=false
has_cudnn=true
# The options that pick the device, the unit tests' cases for it, and the one case of those that a short check runs.
on_device=(-gpuid 1) device_cases='cuda_*' usual_case=cuda_bf16
# Even at a tenth of OpenNMT's rate of 1, the first epoch is so unstable that two roundings end over 1% apart. The rate
# does not change the time.
calm_rate=0.01

# Sets `ours`, the prefix of every command that runs one of the programs. PyTorch must not see these libraries.
find_libraries() {
  local libraries=$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} site folder
  # The bundle's C++ runtime would hide the machine's own, which NVIDIA's libraries may need if it is newer.
  if [[ $(LD_LIBRARY_PATH=$libraries ldd "$build"/bin/{nmt-train,unit-tests} 2>&1) == *'not found'* ]]; then
    libraries+=:$build/lib/runtime
  fi
  # NVIDIA's libraries may have come as pip wheels, with PyTorch.
  local installed
  installed=$(PATH=$PATH:/sbin ldconfig -p 2>/dev/null || true)
  if [[ $installed != *libcublas.so* || $installed != *libcudnn.so* || $installed != *libnccl.so* ]]; then
    while read -r site; do
      for folder in "$site"/nvidia/*/lib; do [[ ! -d $folder ]] || libraries+=:$folder; done
    done < <(timeout --kill-after 1 10 "$python" -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null </dev/null)
  fi
  ours=(env "LD_LIBRARY_PATH=$libraries")
}

find_gpu() {
  find_libraries
  if run nvidia-smi 10 nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader; then
    say "GPU, driver and memory: $(head -n 1 "$logs/nvidia-smi.log")"
  fi
  say "Processor: $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)"
  local status=0
  # This step is the first to load cuBLAS, which a fresh machine reads cold from a file of over 500 MB.
  run version 120 "${ours[@]}" "$build/bin/nmt-train" -version || status=$?
  ((status == 0)) || report version "$status" || exit 1
  say "$(<"$logs/version.log")"
  if [[ $opencl ]]; then find_opencl_device; else find_cuda_device; fi
}

find_opencl_device() {
  on_device=(-backend opencl -gpuid "$opencl") device_cases='opencl*' usual_case=opencl has_cudnn=false
  tests=("${ours[@]}" "NMT_TEST_OPENCL=$opencl")
  # The driver compiles the kernels in this step, and keeps them for the others.
  seq 40 | xargs -n 4 >"$work/numbers"
  if ! check open-device 300 "${ours[@]}" "$build/bin/nmt-train" "${on_device[@]}" -preset none -max_steps 1 -rnn_size 8 \
    -train_src "$work/numbers" -train_tgt "$work/numbers" -save_model "$work/opened"; then
    count_failure "FAIL     No OpenCL device is usable, so nothing was checked."
    exit 1
  fi
  if grep -q 'Back end: OpenCL CPU' "$logs/open-device.log"; then
    emulated=true
    tests+=(NMT_TEST_SMALL=1)
    say "The OpenCL device is a CPU: no times are reported, and the models are tiny."
  fi
}

find_cuda_device() {
  if ! grep -q 'CUDA (cuBLAS' "$logs/version.log"; then
    count_failure "FAIL     No GPU is usable, so nothing was checked."
    exit 1
  fi

  tests=("${ours[@]}" NMT_TEST_GPU=cudnn)
  if grep -q '(emulated, sm_' "$logs/version.log"; then
    emulated=true
    tests+=(NMT_TEST_SMALL=1)
    say "The GPU is emulated: no times are reported, and the models are tiny."
  fi
  if ! run cudnn 30 "${tests[@]}" "$build/bin/unit-tests" '--gtest_filter=*/Update.Sgd*/cuda_fp32_cudnn' &&
    grep -qE 'built without cuDNN|cannot be loaded' "$logs/cudnn.log"; then
    has_cudnn=false
    tests+=(NMT_TEST_GPU=1)
    say "SKIP     cuDNN, which is not installed or not built in"
  fi
}

# Sets the four text files, and `demo`, the options that train the demo's model on them.
choose_data() {
  text=("$corpus"/{src,tgt}-train.txt "$corpus"/{src,tgt}-val.txt)
  if [[ -z $corpus ]]; then
    text=("$root"/data/sample/{train,valid}.{en,fr})
    say "The demo corpus is missing (tools/get-corpus demo-ende), so the steps use the small synthetic sample."
  fi
  tiny=()
  if $emulated; then
    for i in 0 1 2 3; do
      head -n $((i < 2 ? 40 : 8)) "${text[i]}" | cut -d ' ' -f 1-6 >"$work/text$i"
      text[i]=$work/text$i
    done
    tiny=(-rnn_size 12 -word_vec_size 12 -param_init 0.5 -max_batch_size 8)
  fi
  demo=(-preset none -train_src "${text[0]}" -train_tgt "${text[1]}" -valid_src "${text[2]}" -valid_tgt "${text[3]}" "${tiny[@]}")

  epoch=("${demo[@]}" -learning_rate "$calm_rate")
  [[ -z $config ]] || epoch=(-config "$config")
}

# train NAME SECONDS OPTIONS...: a step that trains, and keeps only the newest checkpoint, as $work/model.
train() {
  local name=$1 limit=$2 status=0
  shift 2
  check "$name" "$limit" "${ours[@]}" "$build/bin/nmt-train" -save_model "$work/$name" -save_every 0 \
    -save_every_epochs 1000000 "$@" || status=$?
  ((status != 0)) || mv "$work/${name}_checkpoint.safetensors" "$work/model"
  rm -f "$work/$name"_*
  return "$status"
}
