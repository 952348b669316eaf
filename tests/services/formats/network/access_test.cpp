#include "services/formats/network/access.hpp"

#include <gmock/gmock.h>

#include <map>

#include "common/base/strings.hpp"
#include "services/formats/network/turn_restriction.hpp"

namespace wakeline {
namespace {

/// Reads "key=value|key=value".
Tags tags_from(std::string_view text) {
  std::map<std::string, std::string> all;
  for (const std::string_view tag : split(text, "|"))
    all.emplace(tag.substr(0, tag.find('=')), tag.substr(tag.find('=') + 1));
  return [all](const char* key) { return all.contains(key) ? all.at(key) : ""; };
}

TEST(Access, TheMostParticularKeyAndTheFreestValueDecide) {
  using enum Access;
  for (const auto& [tags, by_car, on_foot] : {std::tuple{"", open, open},
                                              {"access=unknown", open, open},
                                              {"access=permissive", open, open},
                                              {"access=psv", closed, closed},
                                              {"access=permit|foot=yes", closed, open},
                                              {"access=no|motor_vehicle=destination", destination, closed},
                                              {"vehicle=no|motorcar=yes|foot=use_sidepath", open, closed},
                                              {"motor_vehicle=agricultural;forestry", closed, open},
                                              {"motor_vehicle=delivery; customers", destination, open},
                                              {"oneway=reversible", closed, open},
                                              {"oneway=alternating", open, open}}) {
    EXPECT_EQ(way_access(tags_from(tags), Travel::car), by_car) << tags;
    EXPECT_EQ(way_access(tags_from(tags), Travel::foot), on_foot) << tags;
  }
}

TEST(Access, EachDirectionHasTheStrictestRuleThatMayHold) {
  using enum Access;
  for (const auto& [tags, forward, backward] :
       {std::tuple{"motor_vehicle:conditional=no @ (mo-fr 07:00-19:00; sa)", closed, closed},
        {"access:conditional=no @ (weight>7.5); delivery;destination @ nov-apr", destination, destination},
        {"access:conditional=no @ (hgv and 22:00-06:00)", open, open},
        {"access:conditional=no @ winter|motorcar=yes", open, open},
        {"access=no|access:conditional=yes @ summer", closed, closed},
        {"oneway:conditional=yes @ (07:00-09:00)", open, closed},
        {"oneway=yes|oneway:conditional=-1 @ (16:00-19:00)", closed, closed},
        {"oneway=yes|oneway:motor_vehicle=reversible", closed, closed},
        {"oneway=yes|motor_vehicle:forward=no", closed, closed},
        {"access:backward=private", open, closed},
        {"vehicle:forward=destination", destination, open},
        {"motor_vehicle=no|motor_vehicle:backward=yes", closed, open},
        {"maxwidth=1.2", closed, closed},
        {"maxwidth=7 ft|maxheight=default", open, open},
        {"smoothness=impassable", closed, closed}}) {
    const Passage passage = passage_of(tags_from(tags), Travel::car);
    EXPECT_EQ(passage.forward, forward) << tags;
    EXPECT_EQ(passage.backward, backward) << tags;
  }
}

TEST(Access, ABarrierStopsThoseThatCannotOrMayNotPassIt) {
  using enum Access;
  for (const auto& [tags, by_car, on_foot] : {std::tuple{"highway=crossing", open, open},
                                              {"barrier=bollard", closed, open},
                                              {"barrier=bollard|access=permissive", closed, open},
                                              {"barrier=bollard|motorcar=yes", open, open},
                                              {"barrier=toll_booth", open, open},
                                              {"barrier=gate", open, open},
                                              {"barrier=gate|locked=yes", closed, closed},
                                              {"barrier=gate|access=private|foot=yes", closed, open},
                                              {"barrier=lift_gate|access=customers", destination, destination},
                                              {"barrier=gate|locked=yes|motor_vehicle=yes|foot=yes", closed, open},
                                              {"barrier=gate|access:conditional=no @ (22:00-06:00)", closed, closed},
                                              {"barrier=height_restrictor|maxheight=1.2", closed, open},
                                              {"barrier=wall", closed, closed}}) {
    EXPECT_EQ(node_access(tags_from(tags), Travel::car), by_car) << tags;
    EXPECT_EQ(node_access(tags_from(tags), Travel::foot), on_foot) << tags;
  }
}

TEST(TurnRestriction, HoldsForACarUnlessItIsForOthersOrExceptsCars) {
  for (const auto& [tags, holds] :
       {std::pair{"type=restriction|restriction=no_u_turn", true},
        {"type=restriction|restriction=no_u_turn|except=psv;bicycle", true},
        {"type=restriction|restriction=no_u_turn|except=psv; motorcar", false},
        {"type=restriction|restriction:motorcar=no_u_turn", true},
        {"type=restriction:motorcar|restriction=no_u_turn", true},
        {"type=restriction|restriction:hgv=no_u_turn", false},
        {"type=restriction:hgv|restriction=no_u_turn", false},
        {"type=restriction|restriction:conditional=no_u_turn @ (mo-fr 07:00-09:00; sa 10:00-12:00)", true},
        {"type=restriction|restriction:conditional=no_u_turn @ (weight>7.5)", false},
        {"type=restriction|restriction:conditional=no_u_turn @ (weight>7.5; 07:00-09:00)", true},
        {"type=restriction|restriction=none|restriction:conditional=no_u_turn @ 07:00-09:00", true},
        {"type=restriction|restriction=no_right_turn_on_red", false}}) {
    EXPECT_EQ(restriction_kind(tags_from(tags), Travel::car), holds ? "no_u_turn" : "") << tags;
    EXPECT_EQ(restriction_kind(tags_from(tags), Travel::foot), "") << tags;
  }
}

TEST(TurnRestriction, FollowsItsWaysInAnyOrderAndDirection) {
  // Nodes 0 to 4 run east. Nodes 5 and 6 lie north and south of node 1.
  const std::vector<geometry::Geodetic> nodes{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 1}, {-1, 1}};
  using Paths = std::vector<std::vector<int>>;
  const auto paths_of = [&](const TurnRestriction& restriction) {
    const auto manoeuvres = manoeuvres_of(restriction, nodes);
    Paths paths;
    for (const auto& manoeuvre : manoeuvres.value()) paths.push_back(manoeuvre.nodes);
    return paths;
  };
  EXPECT_EQ(paths_of({"no_straight_on", {{1, 0}}, {{3, 2}, {1, 2}}, {{4, 3}}}), (Paths{{0, 1, 2, 3, 4}}));
  EXPECT_EQ(paths_of({"no_left_turn", {{0, 1}}, {{1}}, {{6, 1, 5}}}), (Paths{{0, 1, 5}}));
  EXPECT_EQ(paths_of({"no_u_turn", {{0, 1, 2}}, {{1}}, {{0, 1, 2}}}), (Paths{{0, 1, 0}, {2, 1, 2}}));
  EXPECT_EQ(paths_of({"no_entry", {{0, 1}, {5, 1}}, {{1}}, {{1, 2}}}), (Paths{{0, 1, 2}, {5, 1, 2}}));
  EXPECT_EQ(paths_of({"only_left_turn", {{0, 1}}, {{1}}, {std::vector<int>{}}}), (Paths{{0, 1, -1}}));
  EXPECT_FALSE(manoeuvres_of({"no_left_turn", {{0, 1}}, {{1}}, {{3, 4}}}, nodes));
}

}  // namespace
}  // namespace wakeline
