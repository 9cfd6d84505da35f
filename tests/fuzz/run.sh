#!/bin/bash
# Builds libFuzzer harnesses with AddressSanitizer and UBSan, and runs each for some seconds:
#   tests/fuzz/run.sh [SECONDS [model] [sizes] [values]]
# Run it at the top of a built tree. build/fuzz keeps the programs, their growing corpora and any
# input that fails, which `build/fuzz/NAME FILE` runs again, writing into the working directory.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
out=$PWD/build/fuzz
seconds=${1:-5}
names=("${@:2}")
[[ ${#names[@]} -gt 0 ]] || names=(model sizes values)

read -ra includes <<<"$(pkg-config --cflags hdf5 inih jansson zlib)"
read -ra libraries <<<"$(pkg-config --libs hdf5 inih jansson zlib)"
compile=("${CLANG:-clang}" -std=c11 -O1 -gline-tables-only -D_GNU_SOURCE "-I$root/src" "-I$root/kernels"
    "${includes[@]}" '-fsanitize=address,undefined' -fno-sanitize-recover=all)

build() {
    rm -rf "$out/objects"
    mkdir -p "$out/objects"
    # shellcheck disable=SC2016 # the inner shell expands these
    { find "$root"/src/{base,config,lang,passes,robot,model,data} "$root"/src/stats/sort.c -name '*.c' ! -name embedded_files.c \
        ! -path '*/mjcf/*' -print0 &&
        printf '%s\0' "$PWD/src/base/embedded_files.c"; } |
        xargs -0 -P "$(nproc)" -I {} bash -c \
            'name=${1##*/src/}; "${@:2}" -fsanitize=fuzzer-no-link -c "$1" -o "$0/${name//\//_}.o"' \
            "$out/objects" {} "${compile[@]}"
    ar cr "$out/objects/all.a" "$out"/objects/*.o
    for name in "${names[@]}"; do
        "${compile[@]}" -fsanitize=fuzzer "$here/harness.c" "$here/fuzz_$name.c" \
            -Wl,--wrap=path_beside,--wrap=unit_open "$out/objects/all.a" "${libraries[@]}" \
            -lhdf5_hl -lcsv -lm -o "$out/$name"
    done
}

fuzz() {
    local name=$1 corpus=$out/corpus/$1 log=$out/$1.log
    mkdir -p "$corpus" "$out/scratch"
    [[ $name != model ]] || find "$root/models" "$root/tests/models" -name '*.cl' -exec cp {} "$corpus" \;
    cd "$out/scratch"
    # -close_fd_mask drops simrun's warnings, and leaves the fuzzer's own reports.
    if "$out/$name" "$corpus" "$here/seeds/$name" -dict="$here/words.dict" -max_len=8192 \
        -len_control=20 -max_total_time="$seconds" -timeout=20 -close_fd_mask=2 -print_final_stats=1 \
        -artifact_prefix="$out/$name-" >"$log" 2>&1; then
        echo "$name: $(grep '^Done' "$log")"
    else
        tail -n 60 "$log"
        return 1
    fi
}

build
for name in "${names[@]}"; do
    fuzz "$name"
done
