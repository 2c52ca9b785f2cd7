# The toolchain of the `clang` preset. A plain clang++ may be older than 16, so it comes last.
find_program(CMAKE_CXX_COMPILER REQUIRED
    NAMES clang++-22 clang++-21 clang++-20 clang++-19 clang++-18 clang++-17 clang++-16 clang++)
