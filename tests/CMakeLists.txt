find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp)
add_executable(kbench_tests ${test_sources})
set_target_properties(kbench_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(kbench_tests PRIVATE .)
target_compile_options(kbench_tests PRIVATE -O0)
target_precompile_headers(kbench_tests PRIVATE ${KBENCH_PRECOMPILED_HEADERS} <gmock/gmock.h>)
target_compile_definitions(kbench_tests PRIVATE KBENCH_CHECKOUT="${PROJECT_SOURCE_DIR}")
target_link_libraries(kbench_tests PRIVATE kbench_cli fmt::fmt OpenMP::OpenMP_CXX GTest::gtest_main GTest::gmock)
add_dependencies(kbench_tests kbench)
# Beside kbench, so that it finds the same data files.
set_target_properties(kbench_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

function(add_tests filter)
  gtest_discover_tests(kbench_tests TEST_FILTER "${filter}" PROPERTIES TIMEOUT 900 ${ARGN})
endfunction()

# A suite whose name starts with "Gpu" requires a GPU. Tests that have short timeouts or need
# exclusive use of the GPU run serially.
set(serial_gpu_tests "GpuCorpusTest.*:GpuExclusiveTest.*")
add_tests("${serial_gpu_tests}" LABELS gpu RUN_SERIAL ON)
add_tests("CorpusTest.*" RUN_SERIAL ON)

# The other tests run in parallel, so OMP_NUM_THREADS is limited to avoid oversubscribing the cores.
# COST makes the longest tests start first.
set(parallel_properties ENVIRONMENT OMP_NUM_THREADS=2)
set(slow_gpu_tests "GpuPython*:Gpu*Strict*")
set(slow_cpu_tests "PythonVariantTest.*:Model*:VerdictTest.*")
add_tests("${slow_gpu_tests}" ${parallel_properties} LABELS gpu COST 4)
add_tests("Gpu*-${serial_gpu_tests}:${slow_gpu_tests}" ${parallel_properties} LABELS gpu COST 3)
add_tests("${slow_cpu_tests}" ${parallel_properties} COST 2)
add_tests("-Gpu*:CorpusTest.*:${slow_cpu_tests}" ${parallel_properties} COST 1)
