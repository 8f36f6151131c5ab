#!/usr/bin/env bash
# Usage: consume.sh TEST. CMakeLists.txt sets the upper-case variables.
set -euo pipefail

case $1 in
  # These two compile the whole library. A precompiled header holds absolute paths, so ccache can
  # serve the second from the first only if they use the same folder.
  subdirectory | fetch_content) work=$BUILD/test/package/work && rm -rf "$work" && mkdir "$work" ;;
  *) work=$(mktemp -d) ;;
esac
trap 'rm -rf "$work"' EXIT
cp -r "$SOURCE"/test/package/{sources,installed,parent} "$work"
cd "$work"
export CCACHE_BASEDIR=$work
unset CUDAARCHS
prefix=$work/moved

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

need() {
  for tool; do
    command -v "$tool" >/dev/null || { echo "skipped: $tool is not installed" && exit 77; }
  done
}

expect_equal() { [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"; }

expect_ok_results() { expect_equal "$(grep -Eo '"status": ?"ok"' "$2" | wc -l)" "$1"; }

# Usage: measures COUNT PROGRAM [ARGUMENT...]
measures() {
  rm -f results.json
  "${@:2}" --timeout 0.05 --json results.json
  expect_ok_results "$1" results.json
}

install_and_move() {
  cmake --install "$BUILD" --config "$CONFIG" --prefix "$work/first" >/dev/null
  mv "$work/first" "$prefix"
}

configure() { cmake --no-warn-unused-cli -C "$INHERITED" "$@"; }

# Usage: build_installed TARGET [CMAKE_OPTION...]
build_installed() {
  configure -S installed -B build -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
  cmake --build build --target "$1"
}

# Usage: compile COMPILER ARGUMENT...; links ./program as pkg-config says.
compile() {
  need pkg-config
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig pkg-config --cflags --libs bench)
  "$@" -lbench_main "${flags[@]}" -o program
}

# Usage: architectures_of BUILD_FOLDER SOURCE_REGEX; prints each distinct command's code targets.
architectures_of() {
  grep -E "\"command\".* -c [^ ]*$2" "$1/compile_commands.json" | while read -r command; do
    grep -o 'code=\[[^]]*\]' <<<"$command" | paste -sd' '
  done | sort -u
}

test_find_package() {
  install_and_move
  if grep -rlF -e "$SOURCE" -e "$BUILD" "$prefix/$LIBDIR"/{cmake,pkgconfig}; then
    fail "these package files name the checkout"
  fi
  [[ -f $prefix/share/bench/result.schema.json ]] || fail "the schema is not installed"
  build_installed host
  measures 4 build/host
  [[ $NVCC ]] || return 0

  rm -r build
  build_installed device -DMORE_LANGUAGES=CUDA
  measures 1 build/device -b print
  cmake --build build --target ported
  measures 1 build/ported
  if nm --defined-only build/ported | grep -w cudaMalloc; then
    fail "a program that asked for the shared CUDA runtime holds the static one"
  fi
}

test_ctest_function() {
  install_and_move
  build_installed all
  local run=(ctest --test-dir build --output-on-failure -j2)
  gpus() { echo '{"version":{"major":1,"minor":0},"local":[{"gpus":[{"id":"'"$1"'"}]}]}' >gpus.json; }
  expect_visible() { grep -qF "sees <$1>" build/visible.json || fail "the worker did not see GPU $1"; }
  unset CUDA_VISIBLE_DEVICES

  "${run[@]}" -L bench
  expect_ok_results 3 build/host.0.json
  expect_ok_results 6 build/host.json
  expect_ok_results 4 build/serial.json
  expect_visible all

  run+=(--resource-spec-file "$work/gpus.json" -R visible)
  gpus 2
  "${run[@]}"
  expect_visible 2
  CUDA_VISIBLE_DEVICES=4,5,GPU-abc "${run[@]}"
  expect_visible GPU-abc
  if CUDA_VISIBLE_DEVICES=4 "${run[@]}"; then fail "ran on a GPU that the job does not have"; fi
  gpus first
  if "${run[@]}"; then fail "ran with an id that is not an ordinal"; fi

  # Without a resource file, benchmarks take turns: mkdir fails if the other is still inside.
  local turn=(sh "$prefix/$LIBDIR/cmake/bench/on-allocated-gpu.sh" . sh -c 'mkdir in && sleep 0.3 && rmdir in')
  "${turn[@]}" &
  "${turn[@]}"
  wait $!
}

test_pkg_config() {
  install_and_move
  compile "$CXX" -std=c++17 sources/host.cpp
  measures 4 ./program
}

test_nvcc_line() {
  install_and_move
  "$NVCC" -std=c++17 -I "$prefix/include" sources/device.cu "$prefix/$LIBDIR/libbench.a" -o my
  if readelf -d my | grep -E 'NEEDED.*(cuda|cupti|nvidia|fmt)'; then
    fail "the program cannot start without these libraries"
  fi
  measures 1 ./my -b print
  if nvidia-smi -L >/dev/null 2>&1; then measures 4 ./my -b launch --backend all -d 0; fi
}

in_both_standards() {
  need "$1"
  install_and_move
  for standard in 17 20; do
    compile "$1" -std=c++$standard -Wall -Wextra -Wpedantic -Wshadow -Werror sources/host.cpp
    measures 4 ./program
  done
}
test_gcc() { in_both_standards g++; }
test_clang() { in_both_standards clang++; }

test_gc_sections() {
  install_and_move
  compile "$CXX" -std=c++17 -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections sources/host.cpp
  measures 4 ./program
}

test_own_libraries() {
  install_and_move
  nm --demangle --defined-only --extern-only "$prefix/$LIBDIR/libbench.a" >symbols
  grep -q bench_cli11:: symbols || fail "nm shows no symbol of the renamed libraries"
  if grep -m10 -E '(^|[^_[:alnum:]])(fmt|nlohmann|CLI|boost)::' symbols; then
    fail "these symbols could clash with a program's own"
  fi
  compile "$CXX" -std=c++17 -DFMT_HEADER_ONLY -I"$FMT_HEADERS" -I"$JSON_HEADERS" \
    sources/own_libraries.cpp sources/other_versions.cpp
  measures 1 ./program
}

test_no_benchmarks() {
  install_and_move
  "$CXX" -std=c++17 -I"$prefix/include" -c sources/host.cpp
  ar rc libmine.a host.o
  compile "$CXX" libmine.a
  if ./program 2>message; then fail "a program without benchmarks succeeded"; fi
  grep -i 'no benchmarks' message || fail "it does not say what is wrong: $(<message)"
  grep -i 'archive' message || fail "it does not hint at the cause: $(<message)"

  compile "$CXX" -Wl,--whole-archive libmine.a -Wl,--no-whole-archive
  measures 4 ./program
}

pack() { cpack --config "$BUILD/CPackConfig.cmake" -C "$CONFIG" -G "$1" -B packages; }

use_unpacked() {
  build_installed host
  measures 4 build/host
  "$prefix/bin/benchctl" export results.json --format csv -o results.csv
  expect_equal "$(grep -c sum results.csv)" 4
  [[ -f $prefix/share/doc/libbench/LICENSE ]] || fail "the package has no licence"
}

test_archive() {
  pack TGZ
  mkdir "$prefix"
  tar -xf packages/libbench-*.tar.gz -C "$prefix" --strip-components=1
  use_unpacked
}

test_deb() {
  need dpkg-deb dpkg-shlibdeps file
  pack DEB
  dpkg-deb --field packages/libbench-dev_*.deb Depends | grep libstdc++ || fail "no dependencies"
  dpkg-deb --extract packages/libbench-dev_*.deb root
  prefix=$work/root/usr
  use_unpacked
}

copy_library_to() {
  mkdir "$1"
  cp -r "$SOURCE"/{CMakeLists.txt,cmake,include,lib,backends,tools} "$1"
}

build_parent() {
  configure -S parent -B build "$@"
  cmake --build build --target host --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  ctest --test-dir build --output-on-failure
  expect_ok_results 4 build/host.json
  if grep -E '"command".* -c [^ ]*/sources/' build/compile_commands.json |
    grep -E -- '-W|=bench_|FMT_|-O|NDEBUG'; then
    fail "libbench's flags reached the parent's sources"
  fi
}

# The parent uses CUDA, with an architecture of its own.
test_subdirectory() {
  copy_library_to parent/libbench
  build_parent ${NVCC:+-DMORE_LANGUAGES=CUDA -DCMAKE_CUDA_ARCHITECTURES=80-real}
  [[ $NVCC ]] || return 0
  cmake --build build --target device
  measures 1 build/device -b print
  expect_equal "$(architectures_of build '\.cu')" 'code=[sm_80]'
}

# The parent knows nothing of CUDA.
test_fetch_content() {
  need git
  copy_library_to repository
  git -C repository init -q -b main
  git -C repository add -A
  git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test
  CUDAARCHS=80-real build_parent -DREPOSITORY="file://$work/repository"
}

test_architectures() {
  local numbers expected
  mapfile -t numbers < <("$NVCC" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -nu | sed -n '/^75$/,$p')
  expected=$(printf 'code=[sm_%s] ' "${numbers[@]::${#numbers[@]}-1}")
  expected+="code=[compute_${numbers[-1]},sm_${numbers[-1]}]"

  local top=(-S "$SOURCE" -B top -DBENCH_BUILD_TESTS=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)
  copy_library_to parent/libbench
  for _ in first again; do
    configure "${top[@]}"
    expect_equal "$(architectures_of top '/backends/.*\.cu')" "$expected"
    configure -S parent -B build
    expect_equal "$(architectures_of build '/backends/.*\.cu')" "$expected"
  done
  if grep '^CMAKE_CUDA_ARCHITECTURES.*-real' build/CMakeCache.txt; then
    fail "libbench's default reached the parent's cache"
  fi

  configure "${top[@]}" -DCMAKE_CUDA_ARCHITECTURES=86
  expect_equal "$(architectures_of top '/backends/.*\.cu')" 'code=[compute_86,sm_86]'
}

"test_$1"
