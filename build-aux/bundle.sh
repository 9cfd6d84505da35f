#!/bin/sh
# Makes a folder that runs on a machine with only glibc and an OpenCL driver:
# bundle.sh FOLDER SIMRUN [SIMRUN-MPI]
# $MUJOCO_LIBRARY names MuJoCo's library, if simrun opens that to read robots.
set -eu
folder=$1
binary=./$2
mpi_binary=${3:-}
PATH=$PATH:/sbin:/usr/sbin

die() {
    echo "make bundle: $1" >&2
    exit 1
}

# Prints the paths of the libraries that a file loads, directly or not.
libraries_of() {
    ldd "$1" | sed -n 's/.* => \(\/.*\) (0x[0-9a-f]*)$/\1/p'
}

# CUDA installs a loader of the same name, which ignores OCL_ICD_VENDORS. Only ocl-icd knows
# OCL_ICD_PLATFORM_SORT.
find_ocl_icd() {
    { libraries_of "$binary" && ldconfig -p | sed -n 's/.* => //p'; } | grep '/libOpenCL\.so\.1$' |
        while read -r loader; do
            grep -l OCL_ICD_PLATFORM_SORT "$loader" || true
        done | head -n 1
}

# install_file FROM TO SEARCH_PATH. An RPATH, unlike a RUNPATH, wins over LD_LIBRARY_PATH.
install_file() {
    install -m 755 -s "$1" "$2"
    patchelf --force-rpath --set-rpath "$3" "$2"
}

command -v patchelf >/dev/null || die "patchelf is missing. Install it, or run ./bootstrap."
if ldd "$binary" | grep 'not found' >&2; then
    die "$binary does not find these libraries."
fi
loader=$(find_ocl_icd)
[ -n "$loader" ] || die "ocl-icd's libOpenCL.so.1 is missing. Install ocl-icd-libopencl1."

rm -rf "$folder"
mkdir -p "$folder/lib"
install_file "$binary" "$folder/simrun" "\$ORIGIN/lib"
install_file "$loader" "$folder/lib/libOpenCL.so.1" "\$ORIGIN"
{
    libraries_of "$binary"
    [ -z "${MUJOCO_LIBRARY:-}" ] || { echo "$MUJOCO_LIBRARY" && libraries_of "$MUJOCO_LIBRARY"; }
} | while read -r library; do
    name=${library##*/}
    case ${name%%.so*} in
    libOpenCL) ;;
    libc | libm | libmvec | libdl | libpthread | librt | libresolv | libutil | ld-*) ;; # glibc
    *) install_file "$library" "$folder/lib/$name" "\$ORIGIN" ;;
    esac
done
echo "$folder/simrun is ready; with its libraries it takes $(du -sh "$folder" | cut -f 1)."

# Only the cluster's own MPI knows its network and its scheduler, so that library stays out.
if [ -n "$mpi_binary" ]; then
    install_file "$mpi_binary" "$folder/simrun-mpi" "\$ORIGIN/lib"
    echo "$folder/simrun-mpi takes $(patchelf --print-needed "$mpi_binary" | grep '^libmpi' | xargs) from the cluster."
fi
