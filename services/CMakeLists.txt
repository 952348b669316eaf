wakeline_layer(wakeline_services services)
target_compile_definitions(wakeline_services PRIVATE WAKELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wakeline_services
  PUBLIC wakeline_runtime wakeline_kernels
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::stb PkgConfig::httplib BZip2::BZip2 EXPAT::EXPAT ZLIB::ZLIB
          PkgConfig::formats PkgConfig::geographic)
if(WAKELINE_MPI AND mpi_FOUND)
  target_link_libraries(wakeline_services PRIVATE PkgConfig::mpi)
  set_source_files_properties(image/ranks.cpp PROPERTIES COMPILE_DEFINITIONS WAKELINE_HAS_MPI)
endif()
target_precompile_headers(wakeline_services PRIVATE ${WAKELINE_HEAVY_HEADERS})

# The demo's scenario is built in, so that the program needs no file beside it.
set(demo_scenario ${PROJECT_SOURCE_DIR}/deploy/scenarios/aircraft.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${demo_scenario})
file(READ ${demo_scenario} demo_text)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/aircraft_scenario.hpp @ONLY
  CONTENT "#pragma once\ninline constexpr const char* aircraft_scenario = R\"toml(@demo_text@)toml\";\n")
target_include_directories(wakeline_services PRIVATE ${PROJECT_BINARY_DIR}/generated)

add_executable(wakeline cli/main.cpp)
target_link_libraries(wakeline PRIVATE wakeline_services)
