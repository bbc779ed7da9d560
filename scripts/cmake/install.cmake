# What `cmake --install` and CPack put in place. The tree can be moved afterwards.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/oombench)
set(programs oombench oombench-bench)
# CMake would otherwise pad the build's path with empty entries, which name the current directory.
set(same_library_path INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

if(OOMBENCH_BUNDLE)
  # An RPATH, unlike a RUNPATH, outranks the old libstdc++ of a cluster's LD_LIBRARY_PATH.
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/oombench"
                                               INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  set_property(TARGET ${programs} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
  install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET bundled)
  install(RUNTIME_DEPENDENCY_SET bundled DESTINATION lib/oombench
          PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread))\\.so")
else()
  set_target_properties(${programs} PROPERTIES ${same_library_path})
  install(TARGETS ${programs})
endif()

if(OOMBENCH_HAS_CUDA)
  set(worker oombench-worker-cuda${CUDAToolkit_VERSION_MAJOR})
  if(OOMBENCH_BUNDLE)
    # It takes no path from the build, and its C++ library must not stand in for cuDNN's.
    set_target_properties(oombench-worker PROPERTIES INSTALL_RPATH "$ORIGIN"
                                                     INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
    target_link_options(oombench-worker PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  else()
    set_target_properties(oombench-worker PROPERTIES ${same_library_path})
  endif()
  install(TARGETS oombench-worker COMPONENT worker)
  set(bin "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}")
  install(CODE "file(RENAME \"${bin}/oombench-worker\" \"${bin}/${worker}\")
                list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES REPLACE oombench-worker$ ${worker})"
          COMPONENT worker)
endif()
if(OOMBENCH_OTHER_WORKER)
  install(PROGRAMS ${OOMBENCH_OTHER_WORKER} TYPE BIN)
endif()

# The scripts look for the programs in build/bin, and their installed copies in bin.
file(RELATIVE_PATH data_to_bin /${data} /${CMAKE_INSTALL_BINDIR})
foreach(script nightly.sh validate-gpu.sh verify_torch.py slurm/check-fleet.sh slurm/common.sh slurm/sweep.sh)
  file(READ scripts/${script} text)
  string(REPLACE /build/bin /${data_to_bin} text "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/installed/scripts/${script} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/${script})
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/installed/scripts DESTINATION ${data}
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(TARGETS oombench_virtual_card oombench_confine DESTINATION lib/oombench-pytorch)
install(DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/oombench-pytorch DESTINATION lib
        PATTERN *.so EXCLUDE PATTERN confine EXCLUDE PATTERN __pycache__ EXCLUDE)
install(PROGRAMS harness/pytorch/python/torch_attempt.py DESTINATION ${data}/scripts)
install(FILES harness/pytorch/python/torch_workloads.py harness/pytorch/python/twins.py
              workloads/core/inputs/coco_sizes.csv workloads/core/inputs/mosaic_shares.csv
        DESTINATION ${data}/scripts)
install(DIRECTORY scripts/systemd DESTINATION ${data}/scripts)
install(DIRECTORY docs DESTINATION ${data})
install(DIRECTORY results/schema DESTINATION ${data}/results)
install(DIRECTORY tests/data/models DESTINATION ${data}/tests/data)
install(FILES tests/data/onnx/resnet50.train.onnx DESTINATION ${data}/tests/data/onnx)
install(FILES README.md DESTINATION ${data})
install(FILES results/tables.md DESTINATION ${data}/results)

install(FILES scripts/completion/oombench.bash RENAME oombench
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "set(program \"$<TARGET_FILE:oombench>\")
              set(page \"${PROJECT_BINARY_DIR}/installed/oombench.1\")")
install(SCRIPT scripts/cmake/manual.cmake)
install(FILES ${PROJECT_BINARY_DIR}/installed/oombench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
if(EXISTS ${PROJECT_BINARY_DIR}/licenses)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION ${data})
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME oombench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
