#include "common/compute/launch.cuh"
#include "kernels/imaging/band_finder.hpp"
#include "kernels/imaging/compression.hpp"
#include "kernels/imaging/downsample.hpp"
#include "kernels/imaging/echoes.hpp"

template void wakeline::run_on_gpu(const Each<imaging::PadSamples>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::SpreadSpectrum>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::TaperFilter>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::PickRows>&, Stream&);
template void wakeline::run_on_gpu(const Teams<imaging::MeanPowers>&, Stream&);
template void wakeline::run_on_gpu(const Teams<imaging::BandEdges>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::TimeEchoes>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::SumEchoes>&, Stream&);
template void wakeline::run_on_gpu(const Each<imaging::Downsample>&, Stream&);

void wakeline::imaging::run_on_gpu(const CutSegments& step, Stream& stream) {
  gpu::for_each(step.pulses * step.axis.segments, step, stream);
}
