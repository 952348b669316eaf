# What common/compute and the kernels of radar, tracks and imaging link.
find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
