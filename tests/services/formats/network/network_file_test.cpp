#include "services/formats/network/network_file.hpp"

#include "tests/input_files.hpp"

namespace wakeline {
namespace {

geometry::Network network_of(const std::string& name, const std::string& text, Travel travel = Travel::car) {
  return read_network(InputFile(name, text).path(), travel);
}

/// Each as "LATITUDE LONGITUDE > LATITUDE LONGITUDE", with "-" for the ">" where it goes both ways.
std::vector<std::string> edges_of(const geometry::Network& network) {
  std::vector<std::string> edges;
  for (const auto& [from, to, rules] : network.edges) {
    edges.push_back(fmt::format("{} {} {} {} {}", network.nodes[from].latitude_deg, network.nodes[from].longitude_deg,
                                rules.one_way ? '>' : '-', network.nodes[to].latitude_deg,
                                network.nodes[to].longitude_deg));
  }
  return edges;
}
using Edges = std::vector<std::string>;

std::string line_feature(const std::string& properties, const std::string& coordinates) {
  return R"({"type": "Feature", "properties": {)" + properties +
         R"(}, "geometry": {"type": "LineString", "coordinates": )" + coordinates + "}}";
}

TEST(GeoJson, LinesHaveLongitudeFirstAndShareTheirNodesAcrossTheAntimeridian) {
  const geometry::Network network = network_of(
      "a.GeoJSON",
      R"({"type": "FeatureCollection", "features": [)" +
          line_feature(R"("oneway": true, "speed_mps": "7,5", "width_m": 40)", "[[179, 1], [181, 2, 30]]") + R"(,
      {"type": "Feature", "properties": null, "geometry": {"type": "MultiLineString", "coordinates": [[[-179, 2], [-178, 3]]]}},
      {"type": "Feature", "geometry": {"type": "Point", "coordinates": [0, 0]}}, {"type": "Feature", "geometry": null}]})");
  ASSERT_EQ(edges_of(network), (Edges{"1 179 > 2 -179", "2 -179 - 3 -178"}));
  EXPECT_EQ(network.nodes.size(), 3);
  EXPECT_EQ(network.edges[0].rules.speed_mps, 7.5);
  EXPECT_EQ(network.edges[0].rules.width_m, 40);
}

TEST(GeoJson, AShapefileFromGeofabrikKeepsItsKindsAndDirections) {
  const std::string text = R"({"type": "FeatureCollection", "features": [)" +
                           line_feature(R"("osm_id": "1", "fclass": "primary", "oneway": "T")", "[[1, 2], [2, 3]]") +
                           "," + line_feature(R"("osm_id": "2", "fclass": "river")", "[[2, 3], [3, 4]]") + "]}";
  EXPECT_EQ(edges_of(network_of("a.json", text)), Edges{"3 2 > 2 1"});
  EXPECT_EQ(edges_of(network_of("a.json", text, Travel::ship)), Edges{"3 2 - 4 3"});
}

TEST(GeoJson, ALineFromATableOfPythonHasTheRulesOfAllItsWays) {
  for (const auto& [properties, is_road] : {std::pair{R"("highway": "['residential', 'tertiary']")", true},
                                            {R"("highway": "primary", "access": "nan", "motorcar": "None")", true},
                                            {R"("highway": ["residential", "steps"])", false},
                                            {R"("highway": "primary", "access": "['yes', 'private']")", false},
                                            {R"("highway": "primary", "tags": "{\"vehicle\": \"no\"}")", false}}) {
    const std::string text = R"({"type": "FeatureCollection", "features": [)" + line_feature("", "[[1, 2], [2, 3]]") +
                             "," + line_feature(properties, "[[2, 3], [3, 4]]") + "]}";
    EXPECT_EQ(network_of("a.json", text).edges.size(), is_road ? 2 : 1) << properties;
  }
}

TEST(GeoJson, PedestriansFollowTheEdgeOfASquare) {
  const std::string text = R"({"type": "FeatureCollection", "features": [
      {"type": "Feature", "properties": {"highway": "pedestrian", "area": "yes"},
       "geometry": {"type": "MultiPolygon", "coordinates": [[[[2, 3], [2, 4], [3, 4], [2, 3]]]]}},)" +
                           line_feature("", "[[1, 2], [2, 3]]") + "]}";
  EXPECT_EQ(edges_of(network_of("a.json", text, Travel::foot)),
            (Edges{"3 2 - 4 2", "4 2 - 4 3", "4 3 - 3 2", "2 1 - 3 2"}));
  EXPECT_EQ(edges_of(network_of("a.json", text)), Edges{"2 1 - 3 2"});
}

TEST(GeoJson, APointThatIsABarrierCutsItsLine) {
  const std::string text = R"({"type": "FeatureCollection", "features": [
      {"type": "Feature", "properties": {"barrier": "block"}, "geometry": {"type": "Point", "coordinates": [2, 3]}},)" +
                           line_feature("", "[[1, 2], [2, 3], [3, 4]]") + "]}";
  const geometry::Network by_car = network_of("a.json", text);
  const geometry::Network on_foot = network_of("a.json", text, Travel::foot);
  EXPECT_NE(by_car.edges.at(0).to, by_car.edges.at(1).from);
  EXPECT_EQ(on_foot.edges.at(0).to, on_foot.edges.at(1).from);
}

TEST(GeoJson, SaysWhatIsWrongAndWhere) {
  const auto refuses = [](const std::string& text, const char* cause) {
    expect_refusal([&] { network_of("a.json", text); }, cause);
  };
  refuses(line_feature("", "[[500000, 4000000], [500010, 4000000]]"), "export it as WGS 84");
  refuses(line_feature("", "[[1], [2, 3]]"), "feature 1: has a point that is not");
  refuses(line_feature(R"("speed_mps": "fast")", "[[1, 2], [2, 3]]"), "speed_mps 'fast'");
  refuses(line_feature(R"("highway": "footway")", "[[1, 2], [2, 3]]"), "no LineString that cars may follow");
  refuses(R"({"type": "Topology"})", "unknown type 'topology'");
  refuses(R"({"type": )", "is not valid JSON");
}

/// Node 9 is beyond the extract's border.
const std::string osm_town = R"(<?xml version="1.0"?><osm version="0.6">
  <way id="1"><nd ref="1"/><nd ref="2"/><nd ref="9"/>
    <tag k="highway" v="primary"/><tag k="oneway" v="-1"/><tag k="maxspeed" v="30 mph"/><tag k="width" v="20 ft"/></way>
  <way id="2"><nd ref="2"/><nd ref="3"/><tag k="highway" v="footway"/></way>
  <way id="3"><nd ref="3"/><nd ref="1"/><tag k="highway" v="motorway"/></way>
  <way id="4"><nd ref="1"/><nd ref="4"/><tag k="highway" v="service"/><tag k="access" v="private"/></way>
  <way id="5"><nd ref="3"/><nd ref="4"/><tag k="route" v="ferry"/></way>
  <node id="1" lat="50" lon="1"/><node id="2" lat="50" lon="2"/><node id="3" lat="51" lon="2"/>
  <node id="4" lat="52" lon="3"/></osm>)";

TEST(Osm, EachKindOfTravelGetsItsOwnWaysAndDirections) {
  EXPECT_EQ(edges_of(network_of("a.osm", osm_town)), (Edges{"50 2 > 50 1", "51 2 > 50 1"}));
  EXPECT_EQ(edges_of(network_of("a.osm", osm_town, Travel::foot)), (Edges{"50 1 - 50 2", "50 2 - 51 2"}));
  EXPECT_EQ(edges_of(network_of("a.osm", osm_town, Travel::ship)), Edges{"51 2 - 52 3"});
}

/// Two roads cross at a place where each has its own node.
geometry::Network crossing_of(const std::string& second_tags) {
  return network_of("a.osm", R"(<osm version="0.6">
  <node id="1" lat="0" lon="0"/><node id="2" lat="0" lon="1"/><node id="3" lat="0" lon="2"/>
  <node id="4" lat="-1" lon="1"/><node id="5" lat="0" lon="1"/><node id="6" lat="1" lon="1"/>
  <way id="1"><nd ref="1"/><nd ref="2"/><nd ref="3"/><tag k="highway" v="primary"/></way>
  <way id="2"><nd ref="4"/><nd ref="5"/><nd ref="6"/><tag k="highway" v="primary"/>)" +
                                 second_tags + "</way></osm>");
}

TEST(Osm, NodesAtOnePlaceJoinOnlyOnOneLevel) {
  EXPECT_EQ(crossing_of(R"(<tag k="layer" v="0"/>)").nodes.size(), 5);
  EXPECT_EQ(crossing_of(R"(<tag k="bridge" v="yes"/>)").nodes.size(), 6);
  EXPECT_EQ(crossing_of(R"(<tag k="level" v="-1"/>)").nodes.size(), 6);
}

TEST(Osm, AWayMayBeForDestinationsInOneDirection) {
  const geometry::Network network = crossing_of(R"(<tag k="vehicle:backward" v="destination"/>)");
  ASSERT_EQ(network.edges.size(), 6);
  for (const auto& [from, to, rules] : network.edges)
    EXPECT_EQ(rules.destination_only,
              rules.one_way && network.nodes[to].latitude_deg < network.nodes[from].latitude_deg);
}

TEST(Osm, MilesAndFeetBecomeMetres) {
  const geometry::Network::Rules rules = network_of("a.osm", osm_town).edges.at(0).rules;
  EXPECT_NEAR(rules.speed_mps, 30 * 1609.344 / 3600, 1e-9);
  EXPECT_NEAR(rules.width_m, 6.096, 1e-9);
}

TEST(Osm, RefusesAFileThatIsCutOffOrOfAnotherKind) {
  expect_refusal([] { network_of("a.osm", osm_town.substr(0, 300)); }, "is not whole OpenStreetMap data");
  expect_refusal([] { network_of("a.pbf", osm_town); }, "is not whole OpenStreetMap data");
  expect_refusal([] { network_of("a.shp", ""); }, "a network's name ends in");
}

}  // namespace
}  // namespace wakeline
