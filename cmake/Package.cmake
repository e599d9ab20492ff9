# `cmake --install` and `cpack`. An installation can be moved: kbench finds its files from its own path.

install(TARGETS kbench RUNTIME_DEPENDENCY_SET libraries DESTINATION bin)
install(TARGETS kbench-sandbox kbench-worker kbench_worker_loop RUNTIME_DEPENDENCY_SET libraries
        DESTINATION lib/kbench)
# fmt's soname differs between distributions, and CUDA often does not come from a package manager,
# so the installation bundles these libraries.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/kbench
        PRE_INCLUDE_REGEXES "^lib(fmt|cudart|cupti)\\." PRE_EXCLUDE_REGEXES ".*")
# An installed toolkit's runtime takes precedence over the bundled one, because users' modules
# may need its newer functions.
set_target_properties(kbench kbench-sandbox kbench-worker kbench_worker_loop PROPERTIES
                      INSTALL_RPATH "/usr/local/cuda/lib64;$ORIGIN;$ORIGIN/../lib/kbench")
install(DIRECTORY "${KBENCH_LIB}/modules" "${KBENCH_LIB}/python" DESTINATION lib/kbench)
install(DIRECTORY "${KBENCH_SHARE}" DESTINATION share)
install(FILES src/cli/completion.bash DESTINATION share/bash-completion/completions RENAME kbench)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/kbench)
install(DIRECTORY docs DESTINATION share/doc/kbench)

# cpack builds nothing under Ninja, and a package must contain every module.
file(CONFIGURE OUTPUT build_modules.cmake @ONLY CONTENT [[
execute_process(COMMAND "@CMAKE_COMMAND@" --build "@PROJECT_BINARY_DIR@" --target modules
                COMMAND_ERROR_IS_FATAL ANY)
]])
set(CPACK_INSTALL_SCRIPTS "${PROJECT_BINARY_DIR}/build_modules.cmake")

execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc_version)
string(REGEX MATCH "[0-9.]+" libc_version "${libc_version}")
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "kbench maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# g++ and Eigen compile users' files. Without the toolkit, kbench runs on the CPU.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= ${libc_version}), libgcc-s1, libgomp1, libstdc++6, g++ (>= 4:12), libeigen3-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit-13, libcudnn9-dev-cuda-13, git")
include(CPack)
