file(GLOB contracts CONFIGURE_DEPENDS wakeline/v1/*.proto)
add_library(wakeline_proto STATIC ${contracts})
protobuf_generate(TARGET wakeline_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(wakeline_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>
  $<INSTALL_INTERFACE:include/wakeline>)
target_link_libraries(wakeline_proto PUBLIC protobuf::libprotobuf)
set_target_properties(wakeline_proto PROPERTIES UNITY_BUILD OFF)
target_compile_options(wakeline_proto PRIVATE -w)
