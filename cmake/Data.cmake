# Copies configs/, kernels/ and the Python adapter into the build tree, and has kbench prebuild its
# built-in modules.

# Mirrors the files of `source_directory` that match the remaining arguments into `destination`.
function(kbench_copy_files target source_directory destination)
  list(TRANSFORM ARGN PREPEND "${source_directory}/" OUTPUT_VARIABLE source_patterns)
  list(TRANSFORM ARGN PREPEND "${destination}/" OUTPUT_VARIABLE copy_patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${source_directory}" ${source_patterns})
  file(GLOB_RECURSE copied_files RELATIVE "${destination}" ${copy_patterns})
  foreach(file IN LISTS copied_files)
    if(NOT file IN_LIST files)
      file(REMOVE "${destination}/${file}")
    endif()
  endforeach()
  foreach(file IN LISTS files)
    add_custom_command(OUTPUT "${destination}/${file}" DEPENDS "${source_directory}/${file}"
      COMMAND "${CMAKE_COMMAND}" -E copy "${source_directory}/${file}" "${destination}/${file}"
      COMMENT "" VERBATIM)
  endforeach()
  list(TRANSFORM files PREPEND "${destination}/")
  add_custom_target(${target} DEPENDS ${files})
  add_dependencies(kbench ${target})
endfunction()

kbench_copy_files(data_files "${PROJECT_SOURCE_DIR}" "${KBENCH_SHARE}" configs/* kernels/*)
kbench_copy_files(adapter_files "${PROJECT_SOURCE_DIR}/src" "${KBENCH_LIB}" python/*.py)
file(MAKE_DIRECTORY "${KBENCH_LIB}/modules")

set(environment "KBENCH_CACHE=${PROJECT_BINARY_DIR}/cache" "CXX=${CMAKE_CXX_COMPILER}")
set(flags --gpus none)
if(CUDAToolkit_FOUND)
  list(APPEND environment "CUDA_HOME=${KBENCH_CUDA_ROOT}" "CUDAHOSTCXX=${KBENCH_NVCC_HOST}")
  list(JOIN KBENCH_ARCHITECTURES "," architectures)
  set(flags --gpus ${architectures})
endif()
if(DEFINED ENV{CI})
  list(APPEND flags --werror)
endif()
add_custom_target(modules ALL USES_TERMINAL VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E env ${environment} $<TARGET_FILE:kbench> prebuild ${flags})
