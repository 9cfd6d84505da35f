#!/bin/sh
# Prints the table that src/base/embedded.h declares: embed.sh --in FOLDER NAME... [--in ...]
set -eu

echo '#include "base/embedded.h"'
echo 'const EmbeddedFile embedded_files[] = {'
while [ $# -gt 0 ]; do
    if [ "$1" = --in ]; then
        folder=$2
        shift 2
    fi
    bytes=$(od -An -v -tu1 "$folder/$1")
    echo "{\"$1\", (const char *)(const unsigned char[]){"
    echo "$bytes" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
    shift
done
echo '{0, 0}};'
