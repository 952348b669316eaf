wakeline_layer(wakeline_compute common/compute)
target_compile_definitions(wakeline_compute PUBLIC WAKELINE_HAS_CUDA=$<BOOL:${WAKELINE_HAS_CUDA}>)
target_link_libraries(wakeline_compute PRIVATE PkgConfig::fftw OpenMP::OpenMP_CXX)
if(WAKELINE_HAS_CUDA)
  target_link_libraries(wakeline_compute PRIVATE CUDA::cudart_static CUDA::cufft)
endif()

wakeline_layer(wakeline_runtime common/text common/link common/record common/device common/launch)
target_link_libraries(wakeline_runtime
  PUBLIC wakeline_compute wakeline_proto fmt::fmt spdlog::spdlog PkgConfig::zmq Threads::Threads
         tomlplusplus::tomlplusplus
  PRIVATE PkgConfig::compression PkgConfig::systemd ZLIB::ZLIB)

# Most of a source's compile time goes into these.
set(WAKELINE_HEAVY_HEADERS <algorithm> <chrono> <filesystem> <functional> <map> <ranges> <thread> <spdlog/spdlog.h>
  <wakeline/v1/bunch.pb.h> CACHE INTERNAL "")
target_precompile_headers(wakeline_runtime PRIVATE ${WAKELINE_HEAVY_HEADERS})
