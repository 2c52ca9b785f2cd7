# shellcheck shell=bash
# Finds what ./dev needs, and installs what is missing. It looks for programs and headers, not for
# packages, so that tools from any source count.

missing=()
lists_updated=

# Notes that the Debian package $1, which provides $2, is missing.
lack() { missing+=("$1 ($2)"); }

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

can_install() { has apt-get && { ((EUID == 0)) || has sudo; }; }

update_lists() {
    if [[ -z $lists_updated ]] && can_install; then
        # One broken repository need not be one that we use.
        apt_get update || echo "dev: could not update every package list" >&2
        lists_updated=yes
    fi
}

is_packaged() { [[ -n $(apt-cache madison "$1" 2>/dev/null) ]]; }

# Installs all that `lack` has noted. If that fails, it names them and returns 1.
install_missing() {
    ((${#missing[@]} > 0)) || return 0
    local wanted=("${missing[@]}")
    missing=()
    if can_install; then
        echo "dev: installing ${wanted[*]%% *}"
        update_lists
        apt_get install -y --no-install-recommends "${wanted[@]%% *}" >/dev/null && return
    fi
    echo "dev: please install these packages, which have these names on Debian and Ubuntu:" >&2
    printf '  %s\n' "${wanted[@]}" >&2
    return 1
}

# Whether the compiler $1 is g++ 12, clang 16 or later.
is_recent_compiler() {
    has "$1" && "$1" -E -x c++ - >/dev/null 2>&1 <<'END'
#if defined(__clang__) ? __clang_major__ < 16 : __GNUC__ < 12
#error
#endif
END
}

has_header() {
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
        "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1
}

has_opencl_driver() {
    [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-} ]] ||
        compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null
}

# Versions of LLVM's tools, oldest first, so that every machine formats alike where it can.
llvm_versions=(16 17 18 19 20 21 22)

# Prints the command for version 16 or later of the LLVM tool $1.
find_llvm_tool() {
    local name
    for name in "${llvm_versions[@]/#/$1-}" "$1"; do
        if has "$name" && [[ $("$name" --version) =~ version\ ([0-9]+) ]] &&
            ((BASH_REMATCH[1] >= 16)); then
            echo "$name"
            return
        fi
    done
    return 1
}

# Notes the LLVM tool $1 as missing, unless it is here. $2 is its package's stem, if that differs.
need_llvm_tool() {
    find_llvm_tool "$1" >/dev/null && return
    update_lists
    local version package=${2:-$1}
    for version in "${llvm_versions[@]}"; do
        if is_packaged "$package-$version"; then
            lack "$package-$version" "$1"
            return
        fi
    done
    lack "$package-16" "$1 16 or later"
}

# Version 22 is several times quicker than earlier ones, so it is installed even beside them.
need_clang_tidy() {
    has clang-tidy-22 && return
    update_lists
    if can_install && is_packaged clang-tidy-22; then
        lack clang-tidy-22 clang-tidy
    else
        need_llvm_tool clang-tidy
    fi
}

set_up_compiler() {
    if [[ -n ${CXX:-} ]]; then
        return
    fi
    has c++ || lack g++ "g++ 12 or later, or clang 16 or later"
    install_missing
    if ! is_recent_compiler c++; then
        has g++-12 || lack g++-12 "g++ 12 or later, or clang 16 or later: name it in CXX"
        install_missing
        export CXX=g++-12
    fi
}

set_up_build() {
    has cmake || lack cmake "CMake 3.22 or later"
    has ninja || has make || lack ninja-build "Ninja, or else make"
    has_opencl_driver || lack pocl-opencl-icd "PoCL, or else your GPU's OpenCL driver"
    [[ ${preset:?} != clang ]] || need_llvm_tool clang++ clang
    if ! has "${CXX:-c++}" && ! can_install; then
        # With no compiler to look for headers, name everything at once.
        lack libboost-dev "Boost's headers, 1.74 or later"
        lack ocl-icd-opencl-dev "OpenCL's headers and ICD loader"
    fi
    set_up_compiler
    has_header boost/compute/core.hpp || lack libboost-dev "Boost's headers, 1.74 or later"
    has_header CL/cl.h || lack ocl-icd-opencl-dev "OpenCL's headers and ICD loader"
    install_missing
}

need_mpi() {
    has mpicxx || lack libopenmpi-dev "MPI, for kiln::mpi"
    has mpiexec || lack openmpi-bin "MPI's launcher"
}

need_numerical_libraries() {
    has_header openblas_config.h || lack libopenblas-dev "OpenBLAS, for a CPU's large matrices"
    has_header lapacke.h || lack liblapacke-dev "LAPACKE, for eigenvalues and singular values"
    has_header vkFFT.h || lack libvkfft-dev "VkFFT, for Fourier transforms"
}

need_libpng() { has_header png.h || lack libpng-dev "libpng, for pictures"; }

set_up_packaging() {
    has pkg-config || lack pkg-config "to find libzip, and for the test of kiln.pc"
    install_missing

    # The build leaves out what needs one of these.
    need_mpi
    need_numerical_libraries
    need_libpng
    has_header zip.h || lack libzip-dev "libzip, for .npz files"
    has_header dlpack/dlpack.h || lack libdlpack-dev "for from_dlpack and to_dlpack"
    if has dpkg; then
        has dpkg-shlibdeps || lack dpkg-dev "to find a Debian package's dependencies"
        has file || lack file "to find a Debian package's binaries"
    fi
    install_missing || echo "dev: going on without them" >&2
}

need_venv() {
    python3 -c 'import ensurepip' 2>/dev/null || lack python3-venv "Python 3 with venv, to install $1"
}

# Puts a python3 on the path that has these packages, with NumPy 2, which Debian 12 lacks.
set_up_python() {
    local folder=$PWD/build/numpy
    local probe="import numpy${*/#/, }; assert int(numpy.__version__.split('.')[0]) >= 2"
    python3 -c "$probe" 2>/dev/null && return
    if ! "$folder/bin/python3" -c "$probe" 2>/dev/null; then
        need_venv NumPy
        echo "dev: installing NumPy 2 in build/numpy"
        # The benchmarks' peers stay in sight, and --upgrade hides a SciPy built for NumPy 1.
        if ! { install_missing && python3 -m venv --system-site-packages "$folder" &&
            "$folder/bin/pip" install --quiet --upgrade 'numpy~=2.0' "$@"; }; then
            echo "dev: going on without NumPy 2, and without what compares kiln with it" >&2
            return
        fi
    fi
    PATH=$folder/bin:$PATH
}

set_up_tests() {
    [[ $preset != sanitize ]] || has mold || lack mold "a quicker linker"
    has git || lack git "for the test of FetchContent"
    set_up_packaging

    # The build leaves out the tests that need one of these.
    has oclgrind || lack oclgrind "Oclgrind, to find races and stray accesses in kernels"
    has gdb || lack gdb "for the test of the pretty-printers"
    has_header Random123/philox.h || lack librandom123-dev "for the test of Philox"
    has_header gtest/gtest.h || lack libgtest-dev "GoogleTest, for an example"
    has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp ||
        lack catch2 "Catch2, for an example"
    install_missing || echo "dev: going on without them" >&2
    set_up_python numpy scipy
}

# Intel's runtime stays in a folder of its own, so that only the tests that ask for it see it.
install_intel_runtime() {
    if has micromamba; then
        micromamba create --yes --quiet --prefix "$1" --channel conda-forge intel-opencl-rt >/dev/null
    else
        need_venv "Intel's OpenCL runtime"
        # The first package uses the libraries of the second, and does not ask for it.
        install_missing && python3 -m venv "$1" &&
            "$1/bin/pip" install --quiet intel-opencl-rt intel-cmplr-lib-rt
    fi
}

# What the tests in test/device/drivers need, which is about a gigabyte.
set_up_other_drivers() {
    # The bitcode of Debian 12's rocm-device-libs is for this version of clang.
    has clang-15 || lack clang-15 "to compile kernels for AMD's GPUs"
    has ld.lld-15 || lack lld-15 "to link them"
    compgen -G '/usr/lib/*/amdgcn/bitcode/ocml.bc' >/dev/null ||
        lack rocm-device-libs "AMD's built-in functions"
    install_missing || echo "dev: going on without them" >&2

    local folder=$PWD/build/intel-opencl
    if [[ ! -e $folder/installed ]]; then
        echo "dev: installing Intel's OpenCL runtime in build/intel-opencl"
        rm -rf "$folder"
        if install_intel_runtime "$folder"; then
            touch "$folder/installed"
        else
            echo "dev: going on without it" >&2
        fi
    fi
}

set_up_baselines() {
    need_mpi
    need_numerical_libraries
    has_header eigen3/Eigen/Core || lack libeigen3-dev "Eigen, a baseline for the benchmarks"
    has_header viennacl/vector.hpp || lack libviennacl-dev "ViennaCL, a baseline for the benchmarks"
    install_missing || echo "dev: going on without them" >&2
}

set_up_docs() {
    has doxygen || lack doxygen "Doxygen 1.9.4 or later"
    has python3 || lack python3 "Python 3.10 or later"
    set_up_compiler
    install_missing
}

# Sets clang_format and clang_tidy, and puts ruff and mypy on the path.
set_up_linters() {
    local python_tools=$PWD/build/python-tools has_python_tools=yes
    PATH=$python_tools/bin:$PATH
    { ruff --version && mypy --version; } >/dev/null 2>&1 || has_python_tools=

    need_llvm_tool clang-format
    need_clang_tidy
    has shellcheck || lack shellcheck "ShellCheck"
    [[ -n $has_python_tools ]] || need_venv "ruff and mypy"
    install_missing

    if [[ -z $has_python_tools ]]; then
        echo "dev: installing ruff and mypy in build/python-tools"
        python3 -m venv --clear "$python_tools"
        "$python_tools/bin/pip" install --quiet 'ruff~=0.17.0' 'mypy~=2.5'
        hash -r
    fi
    clang_format=$(find_llvm_tool clang-format)
    clang_tidy=$(command -v clang-tidy-22 || find_llvm_tool clang-tidy)
    export clang_format clang_tidy
}
