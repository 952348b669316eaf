wakeline_layer(wakeline_services services)
target_compile_definitions(wakeline_services PRIVATE WAKELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wakeline_services
  PUBLIC wakeline_runtime wakeline_kernels
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::stb)

add_executable(wakeline cli/main.cpp)
target_link_libraries(wakeline PRIVATE wakeline_services)
