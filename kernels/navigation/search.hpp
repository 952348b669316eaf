#pragma once

#include "common/compute/buffer.hpp"
#include "kernels/navigation/search_step.hpp"

namespace wakeline::navigation {

struct Graph {
  struct Edge {
    int from;
    int to;
    double length;
  };

  std::vector<Vec3> places;  ///< They only guide the search.
  std::vector<Edge> edges;   ///< Each goes one way.
  double longest_link = 0;
};

/// How each of some starts or goals joins the graph.
struct Joins {
  struct Link {
    int node;
    double length;
  };

  std::vector<int> first{0};
  std::vector<Link> links;

  int size() const { return static_cast<int>(first.size()) - 1; }
  void add(int node, double length) { links.push_back({node, length}); }
  void close() { first.push_back(static_cast<int>(links.size())); }
};

struct Paths {
  std::vector<PathPlace> found;
  std::span<const int> nodes;

  std::span<const int> operator[](std::size_t query) const {
    return nodes.subspan(found[query].first, found[query].count);
  }
};

/// Finds shortest paths for many queries at once. Beyond the paths, its memory does not grow with their number.
class Searcher {
 public:
  Searcher(Backend backend, const Graph& graph);

  /// Query i goes from the i-th start to the goal `goal_of[i]`. The nodes last until the next call.
  Paths search(const Joins& starts, const Joins& goals, std::span<const int> goal_of, Stream& stream);

  /// For each node, the next on its way to one goal, or −1. It needs the CPU back end.
  std::vector<int> tree(const Joins& goal);

 private:
  struct Lists {
    Buffer<int> first;
    Buffer<Arc> arcs;

    Arcs view() const { return {first.data(), arcs.data()}; }
  };

  Cost cost_of(double length) const;
  Lists list_edges(const Graph& graph, bool inward) const;
  Arcs place_links(const Joins& links, Lists& lists, Stream& stream) const;
  std::vector<Party> form_parties(const Joins& starts, int goals, std::span<const int> goal_of,
                                  std::vector<int>& queries) const;
  int prepare_teams(int parties, Stream& stream);

  Backend backend_;
  int nodes_;
  double costs_per_length_ = 1;
  float slack_ = 0;  ///< For the rounding of places.
  Cost band_ = 1;
  std::vector<Point> host_places_;
  Buffer<Point> places_;
  Lists out_, in_, starts_, goals_;
  Buffer<Party> parties_;
  Buffer<PathPlace> found_;
  Buffer<int> queries_, path_nodes_, host_nodes_, lists_;
  Buffer<std::int64_t> counters_;
  Buffer<SearchStep::Mark> marks_;
  int most_teams_;
};

}  // namespace wakeline::navigation
