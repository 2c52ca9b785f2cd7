#!/usr/bin/env bash
# Prints the CPU time that the C++ compiler takes for one kiln expression and for its Eigen twin,
# and the length of the message for a type error. CXX and EIGEN_INCLUDE_DIR override the defaults.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
compiler=${CXX:-g++}
eigen=${EIGEN_INCLUDE_DIR:-/usr/include/eigen3}
compile=("$compiler" -std=c++20 -O2 -I "$here/../../include" -I "$eigen" -c -o /dev/null)
rounds=5

cpu_seconds() {
    local TIMEFORMAT='%U %S'
    { time "${compile[@]}" "$here/$1" 2>&3; } 3>&2 2>&1 | awk '{ print $1 + $2 }'
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

echo "Compiler: $("$compiler" --version | sed -n 1p), -O2"

if [[ -e $eigen/Eigen/Core ]]; then
    ours=()
    theirs=()
    for ((round = 0; round < rounds; ++round)); do
        ours+=("$(cpu_seconds with_kiln.cpp)")
        theirs+=("$(cpu_seconds with_eigen.cpp)")
    done
    awk -v ours="$(median "${ours[@]}")" -v theirs="$(median "${theirs[@]}")" 'BEGIN {
        printf "One expression: kiln %.2f s, Eigen %.2f s, ratio %.2f (target 1.00 %s)\n",
            ours, theirs, ours / theirs, ours <= theirs ? "met" : "MISSED"
    }'
else
    echo "One expression: not measured, because $eigen has no Eigen; set EIGEN_INCLUDE_DIR."
fi

mistake='#include <kiln/kiln.hpp>
#include <string>
auto mistake(const kiln::array<float>& a, const std::string& text) { return a * text; }'
if message=$("${compile[@]}" -x c++ - <<<"$mistake" 2>&1); then
    echo "array * std::string compiled, and should not have" >&2
    exit 1
fi
lines=$(wc -l <<<"$message")
echo "array * std::string: $lines lines of errors (target under 40 $( ((lines < 40)) && echo met || echo MISSED))"
