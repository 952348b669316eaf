find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(rapidcheck REQUIRED)

wakeline_layer(wakeline_reference tests/reference)
target_link_libraries(wakeline_reference PUBLIC wakeline_kernels)

# Unoptimised, the statistical tests of this code take too long under the sanitizers.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # These checks of each pointer double its compile time. The address sanitizer catches an access through a bad one.
  set(pointer_checks -fno-sanitize=null,pointer-overflow,object-size)
  foreach(layer IN ITEMS kernels_radar kernels_tracks kernels_imaging kernels_motion reference)
    target_compile_options(wakeline_${layer} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1> ${pointer_checks})
  endforeach()
  target_compile_options(wakeline_kernels_tracking PRIVATE -O2 ${pointer_checks}
    $<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/undefined-sanitizer.txt>)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/services/formats/sigmf/likely_type.cpp TARGET_DIRECTORY wakeline_formats
    PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()

# wakeline_unit_tests(NAME SOURCE...) is a GoogleTest program.
function(wakeline_unit_tests name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE wakeline_runtime GTest::gmock_main rapidcheck)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <complex> <filesystem> <fstream> <random> <ranges>
    <thread> ${PROJECT_SOURCE_DIR}/cmake/precompiled_fmt.hpp <gmock/gmock.h> <google/protobuf/any.pb.h>)
  # Reading GoogleTest takes longer than most of the tests, so each of these folders is one unit with its subfolders.
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(test IN LISTS ARGN)
    string(REGEX REPLACE ".*/tests/(common|kernels|services)/.*" "\\1" group ${test})
    set_source_files_properties(${test} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS kernels/*.cpp common/*.cpp services/*.cpp)
wakeline_unit_tests(wakeline-tests ${tests})
target_link_libraries(wakeline-tests PRIVATE wakeline_reference PkgConfig::cairo)
# Of the services, only the layers that have tests are linked, which shortens the sanitizers' build.
set(tested_layers ${tests})
list(FILTER tested_layers INCLUDE REGEX "/tests/services/[a-z]+/")
list(TRANSFORM tested_layers REPLACE ".*/tests/services/([a-z]+)/.*" "wakeline_\\1")
list(TRANSFORM tested_layers REPLACE "^wakeline_cli$" wakeline_services)
list(REMOVE_DUPLICATES tested_layers)
target_link_libraries(wakeline-tests PRIVATE ${tested_layers})
add_test(NAME unit COMMAND wakeline-tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
add_executable(wakeline-bench ${benchmarks})
target_include_directories(wakeline-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wakeline-bench PRIVATE wakeline_runtime wakeline_reference benchmark::benchmark)
wakeline_join_sources(wakeline-bench)
add_dependencies(wakeline-bench wakeline)

add_executable(wakeline-fragile fragile/main.cpp)
target_link_libraries(wakeline-fragile PRIVATE wakeline_services)

if(WAKELINE_SOAPY AND soapy_FOUND)
  add_library(wakeline-soapy-driver MODULE soapy/driver.cpp)
  target_link_libraries(wakeline-soapy-driver PRIVATE PkgConfig::soapy)
  set_target_properties(wakeline-soapy-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/soapy)
endif()

# The thread sanitizer's build needs only the runtime's tests.
file(GLOB_RECURSE runtime_tests CONFIGURE_DEPENDS common/*.cpp)
wakeline_unit_tests(wakeline-runtime-tests ${runtime_tests})
set_target_properties(wakeline-runtime-tests PROPERTIES EXCLUDE_FROM_ALL ON)

# The Python package is linked from the libraries that are built anyway, once `deploy/setup test` has fetched nanobind.
file(GLOB nanobind_DIR CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.venv/nanobind/nanobind/cmake)
if(nanobind_DIR AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set(Python_EXECUTABLE /usr/bin/python3)
  add_subdirectory(${PROJECT_SOURCE_DIR}/clients/python-kernels python-kernels)
endif()
