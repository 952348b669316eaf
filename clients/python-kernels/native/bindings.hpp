#pragma once

#include <nanobind/nanobind.h>

/// Each adds its classes to the module. _native.pyi has their signatures.
namespace wakeline::python {

void bind_fir(nanobind::module_& module);
void bind_channelizer(nanobind::module_& module);
void bind_ambiguity(nanobind::module_& module);
void bind_radar(nanobind::module_& module);
void bind_track_finder(nanobind::module_& module);
void bind_backprojector(nanobind::module_& module);

}  // namespace wakeline::python
