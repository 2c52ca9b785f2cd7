#!/usr/bin/env bash
# Prints the CPU time that the C++ compiler takes for files of 1 and of 100 distinct statements, and
# for their Eigen twins. CXX, EIGEN_INCLUDE_DIR and KILN_INCLUDE_DIR override the defaults.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
compiler=${CXX:-g++}
eigen=${EIGEN_INCLUDE_DIR:-/usr/include/eigen3}
compile=("$compiler" -std=c++20 -O2 -I "${KILN_INCLUDE_DIR:-$here/../../include}" -I "$eigen" -c -o /dev/null)
rounds=5

cpu_seconds() {
    local TIMEFORMAT='%U %S'
    { time "${compile[@]}" "$1" 2>&3; } 3>&2 2>&1 | awk '{ print $1 + $2 }'
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

# Prints a function of 100 statements on arrays of type $1, each with a tree of its own.
hundred_statements() {
    local symbols=('+' '-' '*' '/') functions=(exp sqrt abs sin) i
    echo "void run($1& out, const $1& a, const $1& b, const $1& c, float s) {"
    for ((i = 0; i < 100; ++i)); do
        echo "    out = (a ${symbols[i % 4]} s) ${symbols[i / 4 % 4]}" \
            "${functions[i / 16 % 4]}(b ${symbols[i / 64 * 2]} c) ${symbols[i % 3]} a;"
    done
    echo "}"
}

compare() {
    local ours=() theirs=() round
    for ((round = 0; round < rounds; ++round)); do
        ours+=("$(cpu_seconds "$2")")
        theirs+=("$(cpu_seconds "$3")")
    done
    awk -v name="$1" -v ours="$(median "${ours[@]}")" -v theirs="$(median "${theirs[@]}")" 'BEGIN {
        printf "| %s | %.2f | %.2f | %.2f |\n", name, ours, theirs, theirs / ours
    }'
}

echo "Compiler: $("$compiler" --version | sed -n 1p), -O2"
if [[ ! -e $eigen/Eigen/Core ]]; then
    echo "Not measured, because $eigen has no Eigen; set EIGEN_INCLUDE_DIR."
    exit
fi

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
{ echo '#include <kiln/kiln.hpp>' && hundred_statements 'kiln::array<float>'; } >"$folder/kiln.cpp"
{ echo '#include <Eigen/Core>' && hundred_statements Eigen::ArrayXf; } >"$folder/eigen.cpp"
printf '\n| file | kiln, s | Eigen, s | lead over Eigen |\n|---|--:|--:|--:|\n'
compare "1 statement" "$here/with_kiln.cpp" "$here/with_eigen.cpp"
compare "100 statements" "$folder/kiln.cpp" "$folder/eigen.cpp"
