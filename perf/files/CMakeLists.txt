kiln_add_perf(files main.cpp)
target_include_directories(perf_files PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_compile_definitions(perf_files PRIVATE KILN_HAS_LIBZIP=$<BOOL:${kiln_has_libzip}>)
