configure_file(build/configured.hpp.in configured.hpp @ONLY)
include(leaderboard/page.cmake)

add_library(kbench_settings INTERFACE)
target_include_directories(kbench_settings INTERFACE "${CMAKE_CURRENT_BINARY_DIR}" ../kernels/include)
target_include_directories(kbench_settings SYSTEM INTERFACE "${BOOST_FOLDER}")
target_compile_options(kbench_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(kbench_settings INTERFACE nlohmann_json::nlohmann_json)
# The machine that runs kbench may have an older libstdc++. The static copy exports no symbol, so a
# module or PyTorch in the same process uses its own.
target_link_options(kbench_settings INTERFACE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
if(KBENCH_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(kbench_settings INTERFACE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer
                         -D_GLIBCXX_ASSERTIONS)
  target_link_options(kbench_settings INTERFACE ${sanitizers})
endif()

# A directory's target sees its own headers and those of the targets that it links, through a
# symlink in an include directory of its own. So including a higher layer is a compile error.
#
# Its sources are one translation unit, because most of the compile time goes to library templates.
# Optimization takes two thirds of the rest, so only code that loops over much data gets it.
function(kbench_add_layer directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIMIZE" "SOURCES;LINK")
  set(target kbench_${directory})
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.cpp)
  endif()
  list(TRANSFORM arg_SOURCES PREPEND ${directory}/)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  set(include_directory "${CMAKE_CURRENT_BINARY_DIR}/include/${directory}")
  file(MAKE_DIRECTORY "${include_directory}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${directory}" "${include_directory}/${directory}"
       SYMBOLIC)
  target_include_directories(${target} PUBLIC "${include_directory}")
  list(TRANSFORM arg_LINK PREPEND kbench_)
  target_link_libraries(${target} PUBLIC kbench_settings ${arg_LINK})

  if(arg_OPTIMIZE)
    target_compile_options(${target} PRIVATE ${arg_OPTIMIZE})
  else()
    target_link_libraries(${target} PRIVATE kbench_judge_settings)
    target_precompile_headers(${target} REUSE_FROM kbench_pch)
  endif()
endfunction()

add_library(kbench_judge_settings INTERFACE)
target_compile_options(kbench_judge_settings INTERFACE -Og)
target_link_libraries(kbench_judge_settings INTERFACE fmt::fmt)
file(CONFIGURE OUTPUT pch.cpp CONTENT "")
add_library(kbench_pch OBJECT "${CMAKE_CURRENT_BINARY_DIR}/pch.cpp")
target_link_libraries(kbench_pch PRIVATE kbench_settings kbench_judge_settings)
target_precompile_headers(kbench_pch PRIVATE ${KBENCH_PRECOMPILED_HEADERS})

kbench_add_layer(util OPTIMIZE -O1)
kbench_add_layer(sandbox OPTIMIZE -O1 SOURCES git.cpp policy.cpp process.cpp LINK util)
kbench_add_layer(stats OPTIMIZE -O1 LINK util)
kbench_add_layer(device OPTIMIZE -O2 SOURCES cpu_*.cpp host_memory.cpp nvml.cpp LINK util)
kbench_add_layer(problem LINK util)
kbench_add_layer(build LINK problem sandbox)
kbench_add_layer(result OPTIMIZE -O1 LINK device problem stats)
kbench_add_layer(worker OPTIMIZE -O1 SOURCES module.cpp protocol.cpp LINK device sandbox)
kbench_add_layer(python LINK build worker)
kbench_add_layer(importers LINK python)
kbench_add_layer(export OPTIMIZE -O1 LINK result)
kbench_add_layer(runtime LINK python result)
kbench_add_layer(verify LINK runtime)
kbench_add_layer(timing LINK verify)
kbench_add_layer(profile LINK verify)
kbench_add_layer(engine LINK profile timing)
kbench_add_layer(batch LINK engine importers)
kbench_add_layer(regression LINK engine export importers)
kbench_add_layer(leaderboard OPTIMIZE -O1 LINK export)
kbench_add_layer(cli LINK batch leaderboard regression)

# A worker must not load libfmt, which would bring in the distribution's libstdc++ before a module or
# PyTorch can load a newer one. So the layers that workers link use fmt header-only.
foreach(layer util sandbox worker)
  target_link_libraries(kbench_${layer} PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})
endforeach()
foreach(layer stats result export leaderboard)
  target_link_libraries(kbench_${layer} PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
endforeach()
target_link_libraries(kbench_device PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(kbench_device PRIVATE ${KBENCH_CPU_FLAGS})
target_link_libraries(kbench_cli PRIVATE CLI11::CLI11)

add_executable(kbench main.cpp)
target_link_libraries(kbench PRIVATE kbench_cli kbench_judge_settings)

add_executable(kbench-sandbox sandbox/main.cpp sandbox/landlock.cpp sandbox/seccomp.cpp)
set_target_properties(kbench-sandbox PROPERTIES UNITY_BUILD ON)
target_link_libraries(kbench-sandbox PRIVATE kbench_sandbox)

# The untrusted side: the request loop and the launchers, which kbench-worker and Python load.
add_library(kbench_worker_loop SHARED worker/serve.cpp worker/cpu_launcher.cpp)
set_target_properties(kbench_worker_loop PROPERTIES UNITY_BUILD ON OUTPUT_NAME kbench_worker)
target_link_options(kbench_worker_loop PRIVATE LINKER:-z,defs)
target_link_libraries(kbench_worker_loop PRIVATE kbench_worker OpenMP::OpenMP_CXX)
add_executable(kbench-worker worker/main.cpp)
target_include_directories(kbench-worker PRIVATE .)
target_link_libraries(kbench-worker PRIVATE kbench_settings kbench_worker_loop)

if(CUDAToolkit_FOUND)
  foreach(name cuda_device cuda_kernels)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS device/${name}.cu DEPFILE "${object}.d" VERBATIM
      DEPENDS_EXPLICIT_ONLY
      COMMENT "Building device/${name}.cu"
      COMMAND ${KBENCH_NVCC} -I "${CMAKE_CURRENT_SOURCE_DIR}" -I "${PROJECT_SOURCE_DIR}/kernels/include"
              -MD -MF "${object}.d" -c "${CMAKE_CURRENT_SOURCE_DIR}/device/${name}.cu" -o "${object}")
    target_sources(kbench_device PRIVATE "${object}")
  endforeach()
  # In a target with a file set, generated files are private, so no other layer waits for nvcc.
  target_sources(kbench_device PRIVATE device/cuda_support.cpp
                 PRIVATE FILE_SET HEADERS BASE_DIRS device FILES device/cuda_support.hpp)
  target_link_libraries(kbench_device PRIVATE CUDA::cudart)
  target_sources(kbench_worker_loop PRIVATE worker/cuda_launcher.cpp worker/cupti_trace.cpp
                 worker/cuda_allocations.cpp worker/kernel_origin.cpp)
  target_link_libraries(kbench_worker_loop PRIVATE CUDA::cudart CUDA::cupti)
else()
  target_sources(kbench_device PRIVATE device/no_cuda.cpp)
  target_sources(kbench_worker_loop PRIVATE worker/no_cuda_launcher.cpp)
endif()

set_target_properties(kbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set_target_properties(kbench-sandbox kbench-worker kbench_worker_loop PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${KBENCH_LIB}" LIBRARY_OUTPUT_DIRECTORY "${KBENCH_LIB}")
set_target_properties(kbench kbench-worker kbench_worker_loop PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(kbench kbench-sandbox kbench-worker)
