#pragma once

#include "kernels/tracking/survey/site_survey.hpp"
#include "services/locate/sites/station_sites.hpp"

namespace wakeline::locate {

/// Returns a line for the summary that names the site which spoils the stations' agreement, or nothing.
std::string describe_misplaced(const tracking::SiteSurvey& survey, std::span<const StationSites> stations);

}  // namespace wakeline::locate
