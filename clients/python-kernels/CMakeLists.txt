# The extension module of wakeline_kernels. `pip install` builds it through the top CMakeLists.txt. So do the tests,
# which then import build/bin/python/wakeline_kernels.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
# Wakeline's warnings are not for nanobind's own sources.
nanobind_build_library(nanobind-static AS_SYSINCLUDE)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp native/*.cu)
if(WAKELINE_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "_absent\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
endif()
# These include nothing but kernels.
foreach(name IN ITEMS input/dechirped analysis/pulse_weights analysis/repeat_passes)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/services/image/${name}.cpp)
endforeach()
nanobind_add_module(wakeline-python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_include_directories(wakeline-python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wakeline-python PRIVATE wakeline_kernels_radar wakeline_kernels_tracks wakeline_kernels_imaging
  OpenMP::OpenMP_CXX)
# The process may have other copies of the CUDA runtime, so this one stays hidden.
target_link_options(wakeline-python PRIVATE LINKER:--exclude-libs,ALL)
# cuFFT is seldom on the loader's path.
set_target_properties(wakeline-python PROPERTIES OUTPUT_NAME _native UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  install(TARGETS wakeline-python DESTINATION wakeline_kernels)
  return()
endif()
set(package ${PROJECT_BINARY_DIR}/bin/python/wakeline_kernels)
set_target_properties(wakeline-python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS src/wakeline_kernels/*.*)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
