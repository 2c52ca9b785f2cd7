#!/usr/bin/env bash
# Usage: link_for_amd.sh COMMAND...
# Runs the command, and then compiles and links each program that it built for AMD's gfx900.
set -euo pipefail

if ! bitcode=$(compgen -G '/usr/lib/*/amdgcn/bitcode') || ! hash clang-15 ld.lld-15; then
    echo "This needs clang-15, lld-15 and rocm-device-libs. ./dev setup installs them."
    exit 77
fi
dump=$(mktemp -d)
trap 'rm -r "$dump"' EXIT
KILN_DUMP_DIR=$dump "$@"
for source in "$dump"/*.cl; do
    echo "${source##*/}"
    clang-15 -target amdgcn-amd-amdhsa -mcpu=gfx900 --rocm-device-lib-path="$bitcode" \
        -cl-std=CL1.2 -w -O3 -c "$source" -o "$dump/program.o"
    ld.lld-15 -shared --no-undefined "$dump/program.o" -o "$dump/program"
done
