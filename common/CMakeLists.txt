if(WAKELINE_HAS_CUDA)
  wakeline_layer(wakeline_compute common/compute WITHOUT gpu_absent)
  target_link_libraries(wakeline_compute PRIVATE CUDA::cudart_static CUDA::cufft)
else()
  wakeline_layer(wakeline_compute common/compute)
endif()
target_compile_definitions(wakeline_compute PUBLIC WAKELINE_HAS_CUDA=$<BOOL:${WAKELINE_HAS_CUDA}>)
target_link_libraries(wakeline_compute PRIVATE PkgConfig::fftw OpenMP::OpenMP_CXX)
if(SKBUILD)
  return()
endif()

# Most of a source's compile time goes into these headers.
wakeline_precompile(wakeline_precompiled <algorithm> <chrono> <condition_variable> <deque> <filesystem>
  <fstream> <functional> <map> <random> <ranges> <set> <thread> ${PROJECT_SOURCE_DIR}/cmake/precompiled_fmt.hpp
  <spdlog/spdlog.h> <google/protobuf/any.pb.h>
  <google/protobuf/generated_enum_reflection.h> <google/protobuf/map_entry.h> <google/protobuf/map_field_inl.h>)
target_link_libraries(wakeline_precompiled PRIVATE fmt::fmt spdlog::spdlog)
target_precompile_headers(wakeline_proto REUSE_FROM wakeline_precompiled)
target_link_libraries(wakeline_proto PRIVATE $<BUILD_INTERFACE:spdlog::spdlog>)

wakeline_host_layer(wakeline_base common/base USES fmt::fmt spdlog::spdlog Threads::Threads)
wakeline_host_layer(wakeline_link common/link COLD USES wakeline_compute wakeline_base wakeline_proto PkgConfig::zmq)
wakeline_host_layer(wakeline_record common/record COLD USES wakeline_link)
wakeline_host_layer(wakeline_device common/device COLD USES wakeline_link tomlplusplus::tomlplusplus)
wakeline_host_layer(wakeline_process common/process COLD USES wakeline_device wakeline_record)
wakeline_host_layer(wakeline_launch common/launch COLD USES wakeline_process)
target_link_libraries(wakeline_record PRIVATE PkgConfig::compression ZLIB::ZLIB)
target_link_libraries(wakeline_process PRIVATE PkgConfig::systemd)

add_library(wakeline_runtime INTERFACE)
target_link_libraries(wakeline_runtime INTERFACE wakeline_launch)
