#!/bin/sh
# Usage: on-allocated-gpu.sh LOCK_FOLDER COMMAND...
# Runs a benchmark on the GPU that CTest allocated, or on the first GPU if it allocated none.
set -eu
lock_folder=$1
shift

index=0
if [ -n "${CTEST_RESOURCE_GROUP_0_GPUS:-}" ]; then
  index=${CTEST_RESOURCE_GROUP_0_GPUS#id:}
  index=${index%%,*}
  case $index in *[!0-9]*)
    echo "libbench: a GPU's id in the resource file must be its CUDA ordinal, not '$index'" >&2
    exit 2
    ;;
  esac
  # Ordinals count the GPUs that this job was given, which may be only some of the machine's.
  device=$index
  if [ -n "${CUDA_VISIBLE_DEVICES+set}" ]; then
    device=$(echo "$CUDA_VISIBLE_DEVICES," | cut -d, -f$((index + 1)))
  fi
  if [ -z "$device" ]; then
    echo "libbench: CTest allocated GPU $index, but CUDA_VISIBLE_DEVICES is '$CUDA_VISIBLE_DEVICES'" >&2
    exit 2
  fi
  export CUDA_VISIBLE_DEVICES="$device"
fi

# Without a resource file, or with several slots to a GPU, `ctest -j` starts benchmarks together,
# and each would time the others' work.
exec flock "$lock_folder/bench-gpu-$index.lock" "$@"
