# The virtual card and the Python side of the runner, in one folder beside the programs.
set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/oombench-pytorch)

file(GLOB sources CONFIGURE_DEPENDS virtual_card/*.cpp)
add_library(oombench_virtual_card MODULE ${sources})
target_link_libraries(oombench_virtual_card PRIVATE oombench_engine_device ${CMAKE_DL_LIBS})
# It is loaded into someone else's Python, so it must neither need nor offer a C++ library.
target_link_options(oombench_virtual_card PRIVATE -static-libstdc++ LINKER:-soname,libcuda.so.1
                    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/virtual_card/exports.map)
set_target_properties(oombench_virtual_card PROPERTIES OUTPUT_NAME virtual_card PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_REMOVE_ENVIRONMENT_RPATH ON)

add_executable(oombench_confine confine/main.cpp)
target_link_libraries(oombench_confine PRIVATE oombench_settings)
target_link_options(oombench_confine PRIVATE -static-libstdc++)
set_target_properties(oombench_confine PROPERTIES OUTPUT_NAME confine RUNTIME_OUTPUT_DIRECTORY ${folder}
                      INSTALL_REMOVE_ENVIRONMENT_RPATH ON)

file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python
     python/*.py python/*.csv)
foreach(name IN LISTS python_files)
  configure_file(python/${name} ${folder}/${name} COPYONLY)
endforeach()
