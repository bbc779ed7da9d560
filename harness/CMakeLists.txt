# Each folder uses only those above it.
# fmt is compiled in, so that a build can be copied to a GPU host.
oombench_folder(base USES fmt::fmt-header-only Threads::Threads)
target_compile_definitions(oombench_base PUBLIC OOMBENCH_VERSION="${PROJECT_VERSION}")
oombench_folder(device USES oombench_base nlohmann_json::nlohmann_json)
oombench_folder(allocators USES oombench_device)
oombench_folder(workspace USES oombench_base oombench_program)
oombench_folder(documents USES oombench_base oombench_graph nlohmann_json::nlohmann_json)
oombench_folder(workers USES oombench_base)
oombench_folder(trial USES oombench_workers oombench_allocators oombench_workspace oombench_documents
                           oombench_frameworks)
# The operators' arithmetic needs no toolkit, so it is built and tested everywhere.
oombench_folder(cuda/kernels USES oombench_workspace)
if(OOMBENCH_HAS_CUDA)
  add_subdirectory(cuda)
endif()
oombench_folder(sweep USES oombench_trial oombench_definition)
oombench_folder(models USES oombench_base oombench_catalogue oombench_darknet oombench_caffe
                            oombench_onnx)
oombench_folder(logs USES oombench_documents)
oombench_folder(traces USES oombench_sweep)
oombench_folder(report USES oombench_documents)
oombench_folder(publish USES oombench_report)
foreach(asset site.css filters.js)
  set(asset_file ${CMAKE_CURRENT_SOURCE_DIR}/publish/assets/${asset})
  file(READ ${asset_file} asset_text)
  oombench_generate(oombench_publish ${asset}.inc "R\"asset(${asset_text})asset\"" ${asset_file})
endforeach()
oombench_folder(gate USES oombench_sweep oombench_report)
oombench_folder(incidents USES oombench_sweep oombench_report oombench_catalogue)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(oombench ${commands})
target_link_libraries(oombench PRIVATE oombench_gate oombench_publish oombench_incidents
                                       oombench_models oombench_traces oombench_logs CLI11::CLI11)

add_custom_target(programs)
add_dependencies(programs oombench)
if(OOMBENCH_HAS_CUDA)
  add_dependencies(programs oombench-worker)
endif()

if(OOMBENCH_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
  foreach(source IN LISTS benchmarks)
    get_filename_component(name ${source} NAME_WE)
    add_executable(oombench-bench-${name} ${source})
    target_link_libraries(oombench-bench-${name} PRIVATE oombench_sweep oombench_catalogue
                          oombench_traces oombench_publish benchmark::benchmark_main)
  endforeach()
endif()

file(GLOB card_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/results/cards/*.json)
foreach(card_file IN LISTS card_files)
  file(READ ${card_file} card)
  string(APPEND cards "R\"json(${card})json\",\n")
endforeach()
oombench_generate(oombench_device cards.inc "${cards}" ${card_files})
