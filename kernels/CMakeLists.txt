wakeline_layer(wakeline_kernels kernels)
target_link_libraries(wakeline_kernels PUBLIC wakeline_compute PRIVATE OpenMP::OpenMP_CXX PkgConfig::geographic)
# How a kernel is inlined and vectorised must not depend on the files beside it.
set_target_properties(wakeline_kernels PROPERTIES UNITY_BUILD OFF)
# Without these, loops with a square root or a comparison of floats are not vectorised. Neither changes a result.
target_compile_options(wakeline_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")
# The track search is bound by divisions and roots, and its tolerances are far above their last bits.
set_source_files_properties(tracks/finder.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
# Packing a Vec3's parts into vectors costs more than it saves.
set_source_files_properties(motion/simulator.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
