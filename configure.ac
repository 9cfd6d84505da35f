AC_PREREQ([2.69])
AC_INIT([simrun], [0.2.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])
PKG_PROG_PKG_CONFIG

AC_DEFUN([SIMRUN_MISSING], [AC_MSG_ERROR([$1 is missing. Install it ($2 on Debian and Ubuntu), or run ./bootstrap.])])

PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10], [], [SIMRUN_MISSING([HDF5], [libhdf5-dev])])
PKG_CHECK_MODULES([INIH], [inih], [], [SIMRUN_MISSING([inih], [libinih-dev])])
PKG_CHECK_MODULES([JANSSON], [jansson], [], [SIMRUN_MISSING([jansson], [libjansson-dev])])
PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.9], [], [SIMRUN_MISSING([zlib], [zlib1g-dev])])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_VAR([PYTEST_FLAGS], [options that make check gives to pytest])

CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS $INIH_CFLAGS $JANSSON_CFLAGS $ZLIB_CFLAGS"
LIBS="$HDF5_LIBS $INIH_LIBS $JANSSON_LIBS $ZLIB_LIBS $LIBS -lm"
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([H5DSset_scale], [hdf5_hl], [], [SIMRUN_MISSING([HDF5's high-level library], [libhdf5-dev])])
AC_SEARCH_LIBS([csv_parse], [csv], [], [SIMRUN_MISSING([libcsv], [libcsv-dev])])
AC_SEARCH_LIBS([dsyev_], [lapack openblas], [], [SIMRUN_MISSING([LAPACK], [liblapack-dev])])
AC_SEARCH_LIBS([clGetPlatformIDs], [OpenCL], [], [SIMRUN_MISSING([The OpenCL ICD loader], [ocl-icd-opencl-dev])])
AC_CHECK_HEADER([xxhash.h], [], [SIMRUN_MISSING([xxHash], [libxxhash-dev])])
AC_CHECK_HEADER([CL/cl.h], [], [SIMRUN_MISSING([CL/cl.h], [opencl-headers])], [#define CL_TARGET_OPENCL_VERSION 120])

# Philox's headers are also embedded as text, for the device, so their place matters.
AC_ARG_WITH([random123],
    [AS_HELP_STRING([--with-random123=DIR], [the folder that holds Random123/philox.h @<:@/usr/include@:>@])],
    [], [with_random123=/usr/include])
AS_IF([test -f "$with_random123/Random123/philox.h"], [],
    [SIMRUN_MISSING([Random123 (see --with-random123)], [librandom123-dev])])
CPPFLAGS="$CPPFLAGS -idirafter $with_random123"
AC_SUBST([RANDOM123_DIR], [$with_random123])

# Only simrun-mpi is given these flags. The wrapper comes first, because it is the one that matches
# the mpirun on the PATH, as after `module load`. Open MPI, MPICH and Intel MPI all know -show.
AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--without-mpi], [do not build simrun-mpi; --with-mpi insists on it])],
    [], [with_mpi=check])
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is asked for MPI_CFLAGS and MPI_LIBS])
AS_CASE([$with_mpi], [yes | no | check], [], [MPICC=$with_mpi/bin/mpicc])
have_mpi=no
AS_IF([test "$with_mpi" != no], [
    AS_IF([test -z "$MPI_LIBS"], [
        for flag in $(${MPICC:-mpicc} -show 2>&AS_MESSAGE_LOG_FD | cut -d ' ' -f 2-); do
            AS_CASE([$flag], [-I* | -D*], [MPI_CFLAGS="$MPI_CFLAGS $flag"], [MPI_LIBS="$MPI_LIBS $flag"])
        done])
    AS_IF([test -z "$MPI_LIBS$MPICC"], [PKG_CHECK_MODULES([MPI], [mpi-c], [], [:])])
    plain_cppflags=$CPPFLAGS plain_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
    AC_MSG_CHECKING([whether an MPI program links])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return MPI_Init(0, 0);])], [have_mpi=yes])
    AC_MSG_RESULT([$have_mpi])
    CPPFLAGS=$plain_cppflags LIBS=$plain_libs])
AS_CASE([$with_mpi,$have_mpi], [no,* | *,yes], [],
    [check,no], [AC_MSG_NOTICE([MPI was not found, so simrun-mpi will not be built])],
    [SIMRUN_MISSING([MPI (see MPICC)], [libopenmpi-dev])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

# MuJoCo's library is opened when a robot is read, so it is found here and not linked. A version
# after 4.2 may have features that src/robot/mjcf would fail to refuse.
AC_ARG_WITH([mujoco],
    [AS_HELP_STRING([--with-mujoco=DIR],
        [the MuJoCo, from 2.2.2 to 4.2, that reads robots; --without-mujoco leaves them out])],
    [], [with_mujoco=check])
MUJOCO_LIBRARY= mujoco_cppflags=
AS_CASE([$with_mujoco], [no], [],
    [yes | check], [MUJOCO_LIBRARY=$($CC $LDFLAGS -print-file-name=libmujoco.so)],
    [mujoco_cppflags="-isystem $with_mujoco/include"
     for file in "$with_mujoco"/libmujoco.so* "$with_mujoco"/lib/libmujoco.so*; do
         AS_IF([test -f "$file"], [MUJOCO_LIBRARY=$file])
     done])
have_mujoco=no
AS_IF([test -f "$MUJOCO_LIBRARY"], [
    plain_cppflags=$CPPFLAGS
    CPPFLAGS="$mujoco_cppflags $CPPFLAGS"
    AC_MSG_CHECKING([for the headers of MuJoCo 2.2.2 to 4.2])
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <mujoco/mujoco.h>
        _Static_assert(mjVERSION_HEADER >= 222 && mjVERSION_HEADER < 4003000, "version");]])],
        [have_mujoco=yes], [CPPFLAGS=$plain_cppflags])
    AC_MSG_RESULT([$have_mujoco])])
AS_CASE([$with_mujoco,$have_mujoco],
    [*,yes], [MUJOCO_LIBRARY=$(readlink -f "$MUJOCO_LIBRARY")
              AC_DEFINE_UNQUOTED([MUJOCO_LIBRARY], ["$MUJOCO_LIBRARY"])
              AC_SEARCH_LIBS([dlopen], [dl])],
    [no,no], [],
    [check,no], [MUJOCO_LIBRARY=
                 AC_MSG_NOTICE([MuJoCo was not found, so this simrun will not read robots])],
    [SIMRUN_MISSING([MuJoCo 2.2.2 to 4.2 (see --with-mujoco)], [libmujoco-dev])])
AC_SUBST([MUJOCO_LIBRARY])
AM_CONDITIONAL([HAVE_MUJOCO], [test "$have_mujoco" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
