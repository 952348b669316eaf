# Two components, each a Debian package: `program`, and `development` for find_package(Wakeline).
include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY WAKELINE_LAYERS)
list(APPEND libraries wakeline_proto wakeline_runtime wakeline_kernels)
foreach(library IN LISTS libraries)
  string(REPLACE wakeline_ "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  add_library(Wakeline::${name} ALIAS ${library})
endforeach()

# cuFFT is seldom on the loader's path.
set_target_properties(wakeline PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS wakeline EXPORT Wakeline DESTINATION bin COMPONENT program)
# share/wakeline is laid out as the source is, so that the manual's links and commands hold there.
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/wakeline COMPONENT program)
install(DIRECTORY docs proto DESTINATION share/wakeline COMPONENT program PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY deploy/topologies deploy/scenarios deploy/slurm deploy/systemd DESTINATION share/wakeline/deploy
  USE_SOURCE_PERMISSIONS COMPONENT program)
install(FILES deploy/Containerfile DESTINATION share/wakeline/deploy COMPONENT program)
install(DIRECTORY clients/cpp clients/matlab DESTINATION share/wakeline/clients COMPONENT program)
install(DIRECTORY clients/python/examples DESTINATION share/wakeline/clients/python COMPONENT program
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/wakeline RENAME copyright COMPONENT program)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system COMPONENT program FILES_MATCHING PATTERN *.service)
install(FILES deploy/systemd/wakeline.conf DESTINATION lib/sysusers.d COMPONENT program)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:wakeline>\" completion
  OUTPUT_FILE \"${PROJECT_BINARY_DIR}/completion.bash\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/completion.bash DESTINATION share/bash-completion/completions RENAME wakeline
  COMPONENT program)

install(TARGETS ${libraries} EXPORT Wakeline DESTINATION lib/wakeline COMPONENT development)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/wakeline DESTINATION include/wakeline COMPONENT development
  FILES_MATCHING PATTERN *.pb.h)

# Only the public headers are installed, with those that the MEX gateway needs, and all that they include.
set(unread services/catalogue.hpp services/cli/command_line.hpp common/device/archive.hpp common/device/workers.hpp
  common/link/subscriber.hpp common/compute/gpu.hpp kernels/radar/fir.hpp clients/matlab/gateway.cpp
  clients/matlab/arguments.hpp)
set(headers)
while(unread)
  list(POP_FRONT unread file)
  if(NOT file IN_LIST headers)
    list(APPEND headers ${file})
    file(STRINGS ${file} includes REGEX "^#include \"(common|kernels|services)/")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND unread ${includes})
  endif()
endwhile()
list(FILTER headers EXCLUDE REGEX ^clients/)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/wakeline/${folder} COMPONENT development)
endforeach()
install(EXPORT Wakeline NAMESPACE Wakeline:: FILE WakelineTargets.cmake DESTINATION lib/cmake/Wakeline
  COMPONENT development)
configure_file(cmake/WakelineConfig.cmake.in WakelineConfig.cmake @ONLY)
write_basic_package_version_file(WakelineConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/dependencies.cmake cmake/kernel_dependencies.cmake ${PROJECT_BINARY_DIR}/WakelineConfig.cmake
  ${PROJECT_BINARY_DIR}/WakelineConfigVersion.cmake DESTINATION lib/cmake/Wakeline COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Wakeline project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Real-time GPU streaming for radar, tracking, imaging and simulation")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME wakeline)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program, its example topologies, systemd units and manual.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS fonts-dejavu-core)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME wakeline-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The libraries and headers, for C++ programs and MEX files.")
file(STRINGS deploy/debian/libraries needed REGEX "^[a-z]")
list(JOIN needed ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)
include(CPack)
cpack_add_component(development DEPENDS program)
