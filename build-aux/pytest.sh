#!/bin/sh
# Runs pytest with these arguments, under $PYTHON or else the first Python that has what it needs.
set -eu

can_import() {
    "$1" -c "import $2" 2>/dev/null
}

# Debian's packages serve only Debian's Python, which need not be the first on the PATH.
for candidate in python3 /usr/bin/python3; do
    if [ -z "${PYTHON:-}" ] && can_import "$candidate" 'pytest, h5py, numpy, scipy'; then
        PYTHON=$candidate
    fi
done
if [ -z "${PYTHON:-}" ]; then
    echo "SKIPPED all end-to-end tests: no Python has pytest, h5py, numpy and scipy."
    echo "Run ./bootstrap, or name one: make check PYTHON=/path/to/python"
    exit 0
fi

# A file's tests stay with one worker, since they share runs. Each run is itself multi-threaded.
if can_import "$PYTHON" xdist; then
    set -- --numprocesses=auto --maxprocesses=4 --dist=loadfile "$@"
fi
exec "$PYTHON" -m pytest "$@"
