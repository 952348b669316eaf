#include "clients/python-kernels/native/steps.hpp"
#include "common/compute/launch.cuh"

namespace wakeline {

template void run_on_gpu(const Each<python::PadStep>&, Stream&);
template void run_on_gpu(const Each<python::SpreadStep>&, Stream&);
template void run_on_gpu(const Each<python::AxesStep>&, Stream&);

}  // namespace wakeline
