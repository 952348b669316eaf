# Without these, loops with a square root or a comparison of floats are not vectorised. Neither changes a result.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")

wakeline_precompile(wakeline_precompiled_kernels <algorithm> <array> <cmath> <complex> <functional> <map> <memory>
  <numeric> <optional> <span> <stdexcept> <vector>)
target_link_libraries(wakeline_precompiled_kernels PRIVATE OpenMP::OpenMP_CXX)

# wakeline_kernel_layer(ROW LIBRARY [JOINED]) makes wakeline_kernels_ROW of the folder ROW. It may include what LIBRARY does.
# How a kernel is inlined and vectorised must not depend on the files beside it, so an optimised build compiles each file
# by itself. A layer that is JOINED has no vectorised loops, and is one unit in every build.
function(wakeline_kernel_layer row library)
  set(name wakeline_kernels_${row})
  wakeline_layer(${name} kernels/${row})
  target_link_libraries(${name} PUBLIC ${library} PRIVATE OpenMP::OpenMP_CXX)
  if(NOT JOINED IN_LIST ARGN AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
    target_precompile_headers(${name} REUSE_FROM wakeline_precompiled_kernels)
  endif()
endfunction()

wakeline_kernel_layer(geometry wakeline_compute)
wakeline_kernel_layer(radar wakeline_kernels_geometry)
wakeline_kernel_layer(tracks wakeline_kernels_geometry)
wakeline_kernel_layer(imaging wakeline_kernels_geometry)
target_link_libraries(wakeline_kernels_radar PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_link_libraries(wakeline_kernels_imaging PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)

# The track search is bound by divisions and roots, and its tolerances are far above their last bits.
set_source_files_properties(tracks/finder/finder.cu tracks/finder/circles/search_step.cu tracks/finder/walk/walk_search.cu
                            PROPERTIES COMPILE_OPTIONS --use_fast_math)

if(SKBUILD)
  # The Python package calls neither the kernels below nor these files, which would need Boost and Random123.
  file(GLOB_RECURSE uncalled geometry/box_tree.cpp radar/scene/* tracks/simulation/* imaging/autofocus/*)
  set_source_files_properties(${uncalled} PROPERTIES HEADER_FILE_ONLY ON)
  # A library must have a source.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  target_sources(wakeline_kernels_geometry PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  return()
endif()

wakeline_kernel_layer(graph wakeline_kernels_geometry)
wakeline_kernel_layer(tracking wakeline_kernels_geometry JOINED)
wakeline_kernel_layer(motion wakeline_kernels_graph)
wakeline_kernel_layer(navigation wakeline_kernels_graph)
target_link_libraries(wakeline_kernels_tracking PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_link_libraries(wakeline_kernels_motion PRIVATE PkgConfig::geographic $<BUILD_INTERFACE:Eigen3::Eigen>)
target_link_libraries(wakeline_kernels_navigation PRIVATE PkgConfig::geographic)

add_library(wakeline_kernels INTERFACE)
foreach(row IN ITEMS geometry graph radar tracks tracking imaging motion navigation)
  target_link_libraries(wakeline_kernels INTERFACE wakeline_kernels_${row})
endforeach()

# With 96 registers a multiprocessor holds five blocks of the crowd's steering, and with more only four.
set_source_files_properties(navigation/crowd/crowd.cu PROPERTIES COMPILE_OPTIONS --maxrregcount=96)
# Packing a Vec3's parts into vectors costs more than it saves.
set_source_files_properties(motion/simulator.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
