#!/bin/sh
# Fails if a folder includes a header from a folder above it, or reads tokens outside src/lang.
set -eu

# From the ground floor up.
floors='base config stats lang passes robot model data device cluster store diagnostics merge engine report check cli'

status=0
for folder in src/*/; do
    floor=$(basename "$folder")
    case " $floors " in
    *" $floor "*) ;;
    *)
        echo "$folder: give it a place among the floors in $0"
        status=1
        continue
        ;;
    esac
    above=$(echo "..${floors#*"$floor"}" | sed 's/\./\\./g; s/ /|/g')
    if grep -rnE --include='*.[ch]' "^ *# *include *[\"<]($above)/" "$folder"; then
        status=1
    fi
done
if grep -rnE '^ *# *include *["<](\.\.|engine)/' kernels/simrun; then
    status=1
fi
if grep -rnE --include='*.[ch]' --exclude-dir=lang '\b(Token(List|Range)?|tokenize)\b' src; then
    echo "Only src/lang reads tokens: work on the tree."
    status=1
fi
[ $status = 0 ] && echo "Every folder includes only those below it."
