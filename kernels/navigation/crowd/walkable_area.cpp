#include "kernels/navigation/crowd/walkable_area.hpp"

#include <map>

#include "kernels/navigation/route/mesh_planner.hpp"

namespace wakeline::navigation {

WalkableArea walkable_area_in_mesh(Backend backend, const std::vector<Triangle>& mesh, const Mover& mover) {
  const auto planner = std::make_shared<MeshPlanner<Heightfield>>(backend, mesh, mover);
  const auto plan = [=, wider = std::map<double, std::shared_ptr<Planner>>{{mover.radius_m, planner}}](
                        std::span<const Query> queries, double radius_m, Stream& stream) mutable {
    if (!wider.contains(radius_m))
      wider[radius_m] = std::make_shared<MeshPlanner<Heightfield>>(*planner, radius_m, stream);
    return wider[radius_m]->plan(queries, stream);
  };
  return {planner->outline(mesh), planner->origin(), planner->space(), plan,
          [=](const std::vector<Vec3>& points, Stream& stream) { return planner->locate(points, stream); }};
}

}  // namespace wakeline::navigation
