cmake_minimum_required(VERSION 3.22)
project(mpi_consumer LANGUAGES CXX)

find_package(kiln 2.0 REQUIRED COMPONENTS mpi)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kiln::mpi)
