#!/bin/bash
# Puts other OpenCL runtimes, NVIDIA's compiler and MPICH in build/runtimes, for the tests. They are
# unpacked rather than installed, so the system keeps its OpenCL platforms and its mpirun.
set -euo pipefail
cd "$(dirname "$0")/.."
top=$PWD/build/runtimes

download() {
    mkdir -p "$1" && (cd "$1" && apt-get -qq -o APT::Sandbox::User=root download "${@:2}")
}

update_lists() {
    if [[ $EUID = 0 ]]; then apt-get -qq update; else sudo apt-get -qq update; fi
}

# unpack FOLDER PACKAGE... installs only the libraries that the packages depend on.
unpack() {
    local folder=$top/$1 libraries
    shift
    [[ ! -e $folder/unpacked ]] || return 0
    download "$folder" "$@" || { update_lists && download "$folder" "$@"; }
    mapfile -t libraries < <(apt-cache depends --important "$@" |
        awk '$1 == "Depends:" && $2 ~ /^lib/ && $2 !~ /mpich|-dev$/ { print $2 }' | sort -u)
    build-aux/packages.sh "${libraries[@]}"
    for package in "$folder"/*.deb; do
        dpkg-deb --extract "$package" "$folder" && rm "$package"
    done
    touch "$folder/unpacked"
}

unpack_rusticl() {
    unpack rusticl mesa-opencl-icd
    mkdir -p "$top/rusticl/vendors"
    find "$top/rusticl" -name libRusticlOpenCL.so.1 >"$top/rusticl/vendors/rusticl.icd"
}

unpack_mpich() {
    unpack mpich mpich libmpich12 libmpich-dev
}

# Debian has no PoCL this new.
create_pocl() {
    if ! command -v micromamba >/dev/null; then
        echo "Without micromamba there is no PoCL 7.1, so its tests will be skipped."
    elif [[ ! -e $top/pocl/vendors ]]; then
        micromamba create --yes --quiet --prefix "$top/pocl" --channel conda-forge pocl-cpu=7.1
        ln -s etc/OpenCL/vendors "$top/pocl/vendors"
    fi
}

# Only its compiler is used. This version shares a fault with driver 580.
create_nvidia() {
    if command -v micromamba >/dev/null && [[ ! -e $top/nvidia/cuda-compat ]]; then
        micromamba create --yes --quiet --prefix "$top/nvidia" --channel conda-forge \
            cuda-compat-impl=575.57.08
    fi
}

# ArviZ 1.x needs a later Python than Debian's, and cannot lie beside 0.23.
create_arviz() {
    if command -v micromamba >/dev/null && [[ ! -e $top/arviz/bin/python ]]; then
        micromamba create --yes --quiet --prefix "$top/arviz" --channel conda-forge python=3.12 pip
        "$top/arviz/bin/pip" install --quiet --no-compile --root-user-action=ignore \
            arviz==1.3.0 h5netcdf h5py matplotlib
    fi
}

unpack_rusticl
unpack_mpich
create_pocl
create_nvidia
create_arviz
