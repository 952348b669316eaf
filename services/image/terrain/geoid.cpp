#include "services/image/terrain/geoid.hpp"

#include <proj.h>

#include <memory>

#include "common/base/error.hpp"

namespace wakeline::image {

double geoid_height_m(const geometry::Geodetic& location) {
  const std::unique_ptr<PJ_CONTEXT, decltype(&proj_context_destroy)> context(proj_context_create(),
                                                                             &proj_context_destroy);
  proj_context_set_enable_network(context.get(), 0);
  const std::unique_ptr<PJ, decltype(&proj_destroy)> shift(
      proj_create(context.get(), "+proj=vgridshift +grids=egm96_15.gtx +multiplier=1"), &proj_destroy);
  if (!shift) throw InputError("PROJ's geoid egm96_15.gtx is missing; install proj-data, or give a `height`");
  const PJ_COORD sea = proj_coord(proj_torad(location.longitude_deg), proj_torad(location.latitude_deg), 0, 0);
  return proj_trans(shift.get(), PJ_FWD, sea).xyz.z;
}

}  // namespace wakeline::image
