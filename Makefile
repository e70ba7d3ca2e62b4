# A front door to CMake. Each target first installs the packages that it lacks (see tools/setup).

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

.PHONY: all demo gpu opencl install deb wheel test sanitize races unjoined quality lint clean

all:
	@tools/setup build
	cmake -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target programs

demo: all
	@tools/demo $(BUILD)

# ARCHITECTURES="86 89" builds for other GPUs than the default ones. The tests are for tools/gpu-check.
gpu:
	@tools/setup test
	cmake -B $(BUILD) -DNMT_CUDA=ON $(if $(ARCHITECTURES),-DNMT_CUDA_ARCHITECTURES="$(subst $() ,;,$(ARCHITECTURES))") \
	  $(CMAKE_FLAGS) || { cmake -B $(BUILD) -DNMT_CUDA=AUTO >/dev/null; exit 1; }
	cmake --build $(BUILD) -j $(JOBS) --target programs nmt-cuda unit-tests
	@$(BUILD)/bin/nmt-train -version

opencl:
	@tools/setup opencl
	cmake -B $(BUILD) -DNMT_OPENCL=ON $(CMAKE_FLAGS) || { cmake -B $(BUILD) -DNMT_OPENCL=AUTO >/dev/null; exit 1; }
	cmake --build $(BUILD) -j $(JOBS) --target programs
	@$(BUILD)/bin/nmt-train -version

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

deb:
	@tools/setup package
	cmake -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)
	cd $(BUILD) && cpack
	@for package in $(BUILD)/nmt_*.deb; do dpkg-deb --field $$package Depends | grep -q libdnnl || \
	  { echo "$$package does not name its libraries" >&2; exit 1; }; done

# WHEEL_FLAGS are options of `pip wheel`.
wheel:
	@tools/setup wheel
	@tools/make-wheel $(BUILD) $(WHEEL_FLAGS)

test:
	@tools/setup test
	@tools/python-env $(BUILD)/test-tools tools/test-requirements.txt
	cmake -B $(BUILD) -DNMT_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(BUILD))/test-tools/bin/python $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

# Instrumented code compiles fastest at -Og, and with each target as one unit.
INSTRUMENTED = -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
# Of the instruction sets, the sanitizers run only the oldest and the machine's best, so no other is compiled.
NOT_THE_BEST = $(if $(shell grep -sow -m 1 avx512bw /proc/cpuinfo),HWY_AVX2,HWY_AVX3)

sanitize:
	@tools/setup test
	cmake -B $(BUILD)/sanitize $(INSTRUMENTED) -DNMT_SANITIZE=ON -DNMT_OPENCL=OFF -DCMAKE_CXX_FLAGS="-Og -g1" \
	  -DNMT_SKIP_TARGETS="HWY_SSE4;$(NOT_THE_BEST)"
	cmake --build $(BUILD)/sanitize -j $(JOBS) --target unit-tests nmt-export nmt-serve nmt-train nmt-translate
	ctest --test-dir $(BUILD)/sanitize -j $(JOBS) --output-on-failure --no-tests=error -L unit -E 'conformance-(sse4|avx)'
	ctest --test-dir $(BUILD)/sanitize --output-on-failure --no-tests=error -R '^server$$'

# Threads share memory alike on every instruction set, so ThreadSanitizer gets only one.
races:
	@tools/setup test
	cmake -B $(BUILD)/races $(INSTRUMENTED) -DNMT_SANITIZE_THREADS=ON -DNMT_CUDA=OFF -DNMT_OPENCL=OFF -DNMT_MPI=OFF \
	  -DCMAKE_CXX_FLAGS="-Og -g1 -DHWY_COMPILE_ONLY_STATIC"
	cmake --build $(BUILD)/races -j $(JOBS) --target race-tests
	ctest --test-dir $(BUILD)/races --output-on-failure --no-tests=error

unjoined:
	@tools/setup lint
	cmake -B $(BUILD)/unjoined -DNMT_JOIN_SOURCES=OFF -DNMT_WERROR=ON -DNMT_CUDA=OFF -DNMT_BUILD_TESTS=OFF >/dev/null
	tools/check-unjoined $(BUILD)/unjoined

# This check trains for minutes, so it is for a nightly job. CORPUS names a folder that has Multi30K already.
quality: all
	tools/check-quality --build $(BUILD) $(CORPUS)

lint:
	@tools/setup lint
	@tools/lint $(BUILD)

clean:
	rm -rf $(BUILD)
