# fuzz_target(NAME library): fuzz-NAME, of NAME.cpp. scripts/fuzz.sh runs them.
add_custom_target(fuzzers)
function(fuzz_target name library)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${library})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES UNITY_BUILD OFF)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

fuzz_target(caffe oombench_caffe)
fuzz_target(darknet oombench_darknet)
fuzz_target(image_sizes oombench_models)
fuzz_target(log oombench_logs)
