#include <spdlog/spdlog.h>

#include <filesystem>
#include <osmium/io/bzip2_compression.hpp>
#include <osmium/io/gzip_compression.hpp>
#include <osmium/io/pbf_input.hpp>
#include <osmium/io/xml_input.hpp>
#include <osmium/osm/node.hpp>
#include <osmium/osm/relation.hpp>
#include <osmium/osm/way.hpp>

#include "common/base/error.hpp"
#include "common/base/strings.hpp"
#include "services/formats/network/network_builder.hpp"

namespace wakeline {
namespace {

using OsmId = osmium::object_id_type;

Tags tags_of(const osmium::OSMObject& object) {
  return [&object](const char* key) { return lower_case(trimmed(object.tags().get_value_by_key(key, ""))); };
}

/// Ways for which this text differs may lie one above the other.
std::string level_of(const Tags& tags) {
  std::string level;
  for (const char* key : {"layer", "level", "bridge", "tunnel"}) {
    if (const std::string value = tags(key); !value.empty() && value != "0" && value != "no") level += key + value;
  }
  return level;
}

/// Ways are read first, so that only their own nodes need be kept, wherever those stand in the file.
class OsmReader {
 public:
  OsmReader(const std::string& path, Travel travel, NetworkBuilder& builder)
      : path_(path), travel_(travel), builder_(builder) {}

  void read(const osmium::io::File& file) {
    read_pass(file, osmium::osm_entity_bits::way | osmium::osm_entity_bits::relation);
    // Relations follow their ways in a file, so the edges of squares need a pass of their own.
    is_reading_squares_ = !square_edges_.empty();
    if (is_reading_squares_) read_pass(file, osmium::osm_entity_bits::way);
    read_pass(file, osmium::osm_entity_bits::node);
    join_duplicate_nodes();
    for (const auto& [node, access] : barriers_) builder_.add_barrier(first_duplicate(node), access);
    for (const OpenWay& way : ways_) add_lines(way);
    for (const Relation& relation : relations_) add_restriction(relation);
  }

 private:
  struct OpenWay {
    Way way;
    std::string level;
    std::vector<OsmId> nodes;
  };

  struct Member {
    std::string role;
    bool is_node;
    OsmId id;
  };

  struct Relation {
    OsmId id;
    std::string kind;
    std::vector<Member> members;
  };

  void read_pass(const osmium::io::File& file, osmium::osm_entity_bits::type types) {
    osmium::io::Reader reader(file, types, osmium::io::read_meta::no);
    while (const osmium::memory::Buffer buffer = reader.read()) {
      for (const osmium::OSMObject& object : buffer.select<osmium::OSMObject>()) {
        if (!object.visible()) continue;
        if (object.type() == osmium::item_type::node) take(static_cast<const osmium::Node&>(object));
        if (object.type() == osmium::item_type::way) take(static_cast<const osmium::Way&>(object));
        if (object.type() == osmium::item_type::relation) take(static_cast<const osmium::Relation&>(object));
      }
    }
    reader.close();
  }

  void take(const osmium::Way& way) {
    if (is_reading_squares_) {
      const auto edge = square_edges_.find(way.id());
      if (edge != square_edges_.end() && !way_indices_.contains(way.id())) add_way(way, edge->second);
    } else if (const Tags tags = tags_of(way); is_open(tags, travel_)) {
      add_way(way, {way_of(tags, travel_), level_of(tags)});
    }
  }

  void add_way(const osmium::Way& way, OpenWay open) {
    way_indices_[way.id()] = ways_.size();
    std::vector<OsmId>& nodes = ways_.emplace_back(std::move(open)).nodes;
    for (const osmium::NodeRef& node : way.nodes()) locations_.emplace(nodes.emplace_back(node.ref()), node.location());
    if (locations_.size() > max_network_points)
      throw InputError("{}: has over {} points on its ways; cut out the part that you need", path_, max_network_points);
  }

  void take(const osmium::Relation& relation) {
    const Tags tags = tags_of(relation);
    if (tags("type") == "multipolygon" && is_square(tags, travel_)) {
      for (const osmium::RelationMember& member : relation.members()) {
        if (member.type() == osmium::item_type::way)
          square_edges_.try_emplace(member.ref(), OpenWay{way_of(tags, travel_), level_of(tags)});
      }
    }
    Relation own{relation.id(), restriction_kind(tags, travel_)};
    if (own.kind.empty()) return;
    for (const osmium::RelationMember& member : relation.members()) {
      if (member.type() != osmium::item_type::relation)
        own.members.push_back(
            {lower_case(trimmed(member.role())), member.type() == osmium::item_type::node, member.ref()});
    }
    relations_.push_back(std::move(own));
  }

  void take(const osmium::Node& node) {
    const auto location = locations_.find(node.id());
    if (location == locations_.end()) return;
    location->second = node.location();
    if (node.tags().empty()) return;
    if (const Access access = node_access(tags_of(node), travel_); access != Access::open)
      barriers_.emplace_back(node.id(), access);
  }

  OsmId first_duplicate(OsmId node) const {
    for (auto next = duplicates_.find(node); next != duplicates_.end(); next = duplicates_.find(node))
      node = next->second;
    return node;
  }

  /// Nodes at one place are one if their ways are on one level, and not if one is on a bridge or an upper floor.
  void join_duplicate_nodes() {
    std::unordered_map<std::string, std::unordered_map<std::int64_t, OsmId>> levels;
    for (const OpenWay& way : ways_) {
      std::unordered_map<std::int64_t, OsmId>& places = levels[way.level];
      for (const OsmId node : way.nodes) {
        const auto point = point_of(node);
        if (!point) continue;
        const OsmId first = first_duplicate(places.try_emplace(position_key(point->position), node).first->second);
        if (first != point->key) duplicates_.emplace(point->key, first);
      }
    }
  }

  std::optional<LinePoint> point_of(OsmId node) const {
    const auto location = locations_.find(node);
    if (location == locations_.end() || !location->second.is_defined()) return std::nullopt;
    return LinePoint{{location->second.lat(), location->second.lon()}, first_duplicate(node)};
  }

  /// An extract lacks the nodes beyond its border, which cuts a way there.
  void add_lines(const OpenWay& way) {
    std::vector<LinePoint> line;
    for (const OsmId node : way.nodes) {
      if (const auto point = point_of(node)) {
        line.push_back(*point);
      } else {
        builder_.add_line(std::exchange(line, {}), way.way);
      }
    }
    builder_.add_line(line, way.way);
  }

  std::vector<int> network_nodes(const Member& member) const {
    std::vector<int> nodes;
    const auto add = [&](OsmId id) {
      const auto point = point_of(id);
      const int node = point ? builder_.find_node(point->key) : -1;
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    };
    if (member.is_node) {
      add(member.id);
    } else if (const auto way = way_indices_.find(member.id); way != way_indices_.end()) {
      std::ranges::for_each(ways_[way->second].nodes, add);
    }
    return nodes;
  }

  void add_restriction(const Relation& relation) {
    TurnRestriction restriction{relation.kind};
    for (const Member& member : relation.members) {
      if (member.role == "via") restriction.via.push_back(network_nodes(member));
      if (member.role == "from" && !member.is_node) restriction.from.push_back(network_nodes(member));
      if (member.role == "to" && !member.is_node) restriction.to.push_back(network_nodes(member));
    }
    if (!builder_.add_restriction(restriction))
      spdlog::debug("{}: relation {} is left out, because its members do not join", path_, relation.id);
  }

  const std::string& path_;
  Travel travel_;
  NetworkBuilder& builder_;
  std::vector<OpenWay> ways_;
  std::unordered_map<OsmId, std::size_t> way_indices_;
  std::unordered_map<OsmId, osmium::Location> locations_;
  std::unordered_map<OsmId, OsmId> duplicates_;  ///< Each node leads to another that stands for it.
  std::vector<std::pair<OsmId, Access>> barriers_;
  std::vector<Relation> relations_;
  std::unordered_map<OsmId, OpenWay> square_edges_;  ///< These ways take the rules of the square that they bound.
  bool is_reading_squares_ = false;
};

}  // namespace

void read_osm(const std::string& path, const std::string& format, Travel travel, NetworkBuilder& builder) {
  if (!std::filesystem::is_regular_file(path)) throw InputError("{}: cannot be opened: there is no such file", path);
  try {
    // The library takes a name that starts with http: for an address, which an absolute path never does.
    OsmReader(path, travel, builder).read(osmium::io::File(std::filesystem::absolute(path), format));
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError("{}: is not whole OpenStreetMap data: {}", path, printable(error.what()));
  }
}

}  // namespace wakeline
