#pragma once

#include "kernels/navigation/roadmap.hpp"
#include "kernels/navigation/storeys.hpp"
#include "kernels/navigation/volume.hpp"

namespace wakeline::navigation {

/// A roadmap of guards and connectors, in the voxels of a mesh.
template <class Space>
class MeshPlanner : public Roadmap<Space> {
 public:
  MeshPlanner(Backend backend, const std::vector<Triangle>& mesh, const Mover& mover);

  /// For a walker, the edges of the floors.
  std::vector<Stroke> outline() const override;

 private:
  Voxels voxelise(const std::vector<Triangle>& mesh, const Mover& mover, Stream& stream);
  void measure(const Voxels& voxels, const Mover& mover, Stream& stream);
  void place_nodes(Stream& stream);

  Backend backend_;
  std::vector<Stroke> sketch_;
  Buffer<std::uint32_t> values_;
  Buffer<std::int64_t> first_floors_;
  Buffer<Floor> floors_;
};

extern template class Roadmap<Storeys>;
extern template class Roadmap<Volume>;
extern template class MeshPlanner<Storeys>;
extern template class MeshPlanner<Volume>;

}  // namespace wakeline::navigation
