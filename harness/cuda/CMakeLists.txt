add_library(oombench_launch STATIC launch.cu)
target_link_libraries(oombench_launch PUBLIC oombench_kernels)
target_compile_options(oombench_launch PRIVATE ${OOMBENCH_CUDA_ARCHITECTURE_FLAG}
                       --expt-relaxed-constexpr -Wno-deprecated-gpu-targets
                       "$<$<BOOL:${OOMBENCH_WERROR}>:-Werror=all-warnings>")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(oombench-worker ${sources})
# Shared libraries, so that a host's own can be used, and the tests can put a double in their place.
target_link_libraries(oombench-worker PRIVATE oombench_trial oombench_launch CUDA::cudart CUDA::cublas
                                              oombench_cudnn ${CMAKE_DL_LIBS})
# A RUNPATH, unlike the RPATH that conda's compilers write, gives way to LD_LIBRARY_PATH.
target_link_options(oombench-worker PRIVATE LINKER:--enable-new-dtags)
