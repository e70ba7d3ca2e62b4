# docker build --target cpu -t nmt .
# docker build --target cuda -t nmt-cuda .
ARG CUDA=12.8.1

FROM debian:12-slim AS cpu-build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
WORKDIR /src
RUN make deb CMAKE_FLAGS="-DNMT_BUILD_TESTS=OFF -DNMT_CUDA=OFF"

FROM nvidia/cuda:${CUDA}-cudnn-devel-ubuntu24.04 AS cuda-build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
WORKDIR /src
RUN make deb CMAKE_FLAGS="-DNMT_BUILD_TESTS=OFF -DNMT_CUDA=ON"

FROM nvidia/cuda:${CUDA}-cudnn-runtime-ubuntu24.04 AS cuda
COPY --from=cuda-build /src/build/*.deb /packages/
RUN apt-get update && apt-get install -y --no-install-recommends /packages/*.deb && rm -rf /packages /var/lib/apt/lists/*
RUN install -d -o 1000 -g 1000 /work
USER 1000:1000
WORKDIR /work
# NVIDIA's entry point prints a banner on standard output, where it would join the translations.
ENTRYPOINT []
CMD ["nmt-train", "-demo", "-gpuid", "1"]

# This stage comes last, so it is the default.
FROM debian:12-slim AS cpu
COPY --from=cpu-build /src/build/*.deb /packages/
RUN apt-get update && apt-get install -y --no-install-recommends /packages/*.deb && rm -rf /packages /var/lib/apt/lists/*
RUN install -d -o 1000 -g 1000 /work
USER 1000:1000
WORKDIR /work
CMD ["nmt-train", "-demo"]
