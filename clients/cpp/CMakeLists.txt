cmake_minimum_required(VERSION 3.25)
project(WakelineExamples LANGUAGES CXX)

find_package(Wakeline REQUIRED)

add_executable(my-wakeline gate_device.cpp)
target_link_libraries(my-wakeline PRIVATE Wakeline::services)

add_executable(print-detections print_detections.cpp)
target_link_libraries(print-detections PRIVATE Wakeline::runtime)

add_executable(smooth smooth.cpp)
target_link_libraries(smooth PRIVATE Wakeline::kernels)
