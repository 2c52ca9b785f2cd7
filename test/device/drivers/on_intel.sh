#!/usr/bin/env bash
# Usage: on_intel.sh FOLDER COMMAND...
# Runs the command with Intel's CPU runtime, which is installed in the folder, as its only driver.
set -euo pipefail

library=$(find "$1/lib" -name libintelocl.so 2>/dev/null) || true
if [[ -z $library ]]; then
    echo "Intel's OpenCL runtime is not in $1. ./dev setup installs it."
    exit 77
fi
vendors=$(mktemp -d)
trap 'rm -r "$vendors"' EXIT
echo "$library" >"$vendors/intel.icd"
OCL_ICD_VENDORS=$vendors LD_LIBRARY_PATH=$1/lib KILN_DEVICE=intel "${@:2}"
