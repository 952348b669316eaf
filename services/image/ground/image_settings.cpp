#include "services/image/ground/image_settings.hpp"

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "services/image/input/pulses.hpp"
#include "services/payloads/grid.hpp"

namespace wakeline::image {

void ImageSettings::declare_ground(SettingList& list) {
  list.add(x, {"x", "The columns, as FIRST:LAST:STEP with both ends; by default chosen from the pulses"});
  list.add(y, {"y", "The rows, likewise"});
  list.add(crs, {"crs", "What x and y are: local for the pulses' own coordinates, utm, or EPSG:CODE"});
  list.add(height, {"height",
                    "Of the surface, above the pulses' origin, by default 0. It is added to a height map, and says "
                    "where its zero is",
                    "m", -1e5, 1e5});
  list.add(height_map, {.key = "height_map", .help = "The surface's heights, as GeoTIFF or NPY", .path = true});
}

void ImageSettings::declare(SettingList& list) {
  declare_ground(list);
  list.add(window, {.key = "window",
                    .help = "The taper over the band and the aperture, which lowers side lobes",
                    .choices = {"none", "taylor", "hann", "hamming"}});
  list.add(aperture_window,
           {.key = "aperture_window",
            .help = "Another taper for the aperture; with same, one that goes over 90° round the scene has none",
            .choices = {"same", "none", "taylor", "hann", "hamming"}});
  list.add(upsample, {"upsample", "Range bins for each sample; pixels interpolate between them", "", 1, 64});
  list.add(accuracy_db, {"accuracy_db", "How far the error lies under the signal; under 80 allows a faster method",
                         "dB", 20, imaging::direct_accuracy_db});
  list.add(aperture, {"aperture", "Pulses in each frame of a video; 0 makes one image of all", "", 0, 1 << 20});
  list.add(hop, {"hop", "Pulses from one frame to the next; 0 is half the aperture", "", 0, 1 << 30});
  list.add(preview_s, {"preview_s", "The least time between previews of an image that is forming", "s", 0, 1e6});
  list.add(memory_mib,
           {"memory_mib", "The most for pixels; a larger image takes several passes. 0 chooses by what there is", "MiB",
            0, 1 << 24});
  list.add(parts, {"parts", "How many devices share the image", "", 1, 64});
  list.add(part, {"part", "Which of them this is", "", 0, 63});
  list.add(sicd, {"sicd", "Form the grid's area on the plane and at the spacing that suit a SICD, for image.nitf"});
  list.add(images, {"images", "How many images are formed side by side, and share the memory", "", 1, 64});
}

void ImageSettings::check() const {
  if (!x.empty()) parse_span(x, "x");
  if (!y.empty()) parse_span(y, "y");
  epsg();
  if (sicd && aperture > 0) throw InputError("a SICD holds one image, so `sicd` takes no `aperture`");
  if (part >= parts) throw InputError("`part` counts from 0, and must be under `parts`");
  if (hop > 0 && aperture == 0) throw InputError("`hop` is for a video, which needs an `aperture`");
}

imaging::ImagerSettings ImageSettings::imager() const {
  imaging::ImagerSettings own{.upsampling = upsample, .accuracy_db = accuracy_db};
  own.set_windows(window, aperture_window);
  return own;
}

std::vector<std::string> ImageSettings::describe_method(const v1::Pulses& info, double factorised_fraction) const {
  const imaging::ImagerSettings own = imager();
  std::vector<std::string> lines;
  const double turn_rad =
      info.turn_per_pulse_rad() * (aperture > 0 ? aperture : static_cast<double>(info.total_pulses()));
  if (!own.aperture_taper.is_flat() && own.is_too_wide_to_taper(illumination_of(info), turn_rad))
    lines.push_back(fmt::format("the aperture goes {:.0f}° round the scene, so only the band is tapered",
                                turn_rad / geometry::degree));
  if (own.may_factorise()) {
    lines.push_back(
        factorised_fraction > 0
            ? fmt::format("{:.0f}% of the sum was factorised, to within {:g} dB of the signal in and beside the grid",
                          100 * factorised_fraction, accuracy_db)
            : fmt::format("the sum is direct, since factorising it to within {:g} dB would be no faster", accuracy_db));
  }
  return lines;
}

bool ImageSettings::wants_utm() const { return lower_case(trimmed(crs)) == "utm"; }

int ImageSettings::epsg() const {
  const std::string name = lower_case(trimmed(crs));
  if (name == "local" || wants_utm()) return 0;
  const double code = parse_number(replaced(name, "epsg:", "")).value_or(0);
  if (code < 1024 || code > 32766 || code != std::floor(code))
    throw InputError("`crs` is '{}', and must be local, utm or EPSG:CODE", excerpt(crs));
  return static_cast<int>(code);
}

}  // namespace wakeline::image
