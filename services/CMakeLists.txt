set(json $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# What the jobs share.
wakeline_host_layer(wakeline_output services/output COLD USES wakeline_runtime wakeline_kernels)
wakeline_host_layer(wakeline_formats services/formats USES wakeline_output)
wakeline_host_layer(wakeline_payloads services/payloads USES wakeline_formats)
wakeline_host_layer(wakeline_pictures services/pictures USES wakeline_payloads ${json})
wakeline_host_layer(wakeline_job services/job COLD USES wakeline_formats)
target_link_libraries(wakeline_formats PRIVATE ${json} $<BUILD_INTERFACE:dragonbox::dragonbox> GeoTIFF::GeoTIFF
  PkgConfig::formats PkgConfig::hdf5 PkgConfig::containers BZip2::BZip2 EXPAT::EXPAT ZLIB::ZLIB)
target_link_libraries(wakeline_pictures PRIVATE PkgConfig::cairo)

file(GLOB built_in RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS viewer/page/*)
set(entries)
foreach(name IN LISTS built_in ITEMS deploy/scenarios/aircraft.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name})
  file(READ ${PROJECT_SOURCE_DIR}/${name} text)
  string(APPEND entries "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
configure_file(job/built_in.cpp.in built_in.cpp @ONLY)
target_sources(wakeline_job PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)

# Where an optional library is absent, a stand-in takes the place of the files that use it.
set(without_io soapy_absent)
set(without_image ranks_absent)
if(NOT (WAKELINE_SOAPY AND soapy_FOUND))
  set(without_io "soapy_receiver|soapy_tuning")
endif()
if(NOT (WAKELINE_MPI AND mpi_FOUND))
  set(without_image ranks)
endif()

# None of these may include another.
set(shared wakeline_job wakeline_pictures)
wakeline_host_layer(wakeline_io services/io COLD WITHOUT ${without_io} USES ${shared})
wakeline_host_layer(wakeline_viewer services/viewer COLD USES ${shared})
wakeline_host_layer(wakeline_fir services/fir COLD USES ${shared})
wakeline_host_layer(wakeline_radar services/radar USES ${shared})
wakeline_host_layer(wakeline_locate services/locate COLD USES ${shared})
wakeline_host_layer(wakeline_tracks services/tracks USES ${shared})
wakeline_host_layer(wakeline_simulate services/simulate USES ${shared})
wakeline_host_layer(wakeline_image services/image WITHOUT ${without_image} USES ${shared})
wakeline_host_layer(wakeline_navigation services/navigation COLD USES ${shared})
target_link_libraries(wakeline_io PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::soapy>)
target_link_libraries(wakeline_viewer PRIVATE PkgConfig::httplib)
target_link_libraries(wakeline_locate PRIVATE PkgConfig::httplib)
target_link_libraries(wakeline_image PRIVATE PkgConfig::formats PkgConfig::geographic PkgConfig::proj
  $<BUILD_INTERFACE:Eigen3::Eigen> $<TARGET_NAME_IF_EXISTS:PkgConfig::mpi>)

wakeline_host_layer(wakeline_services services/catalogue.hpp services/catalogue.cpp services/cli COLD WITHOUT main
  USES wakeline_io wakeline_viewer wakeline_fir wakeline_radar wakeline_tracks wakeline_simulate wakeline_image
       wakeline_navigation wakeline_locate)
target_compile_definitions(wakeline_services PRIVATE WAKELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(wakeline_services PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> PkgConfig::prometheus)

add_executable(wakeline cli/main.cpp)
target_link_libraries(wakeline PRIVATE wakeline_services)
