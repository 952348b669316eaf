#include <stdexcept>

#include "kernels/motion/roads.hpp"
#include "kernels/navigation/search.hpp"

namespace wakeline::motion {
namespace {

/// A node for the start of each span.
navigation::Graph graph_of(const std::vector<Span>& spans) {
  navigation::Graph graph;
  for (const Span& span : spans) {
    const auto node = static_cast<int>(graph.places.size());
    for (int exit = 0; exit < span.nexts; ++exit)
      graph.edges.push_back({node, span.first_next + exit, std::max(span.length_m, 1e-3)});
    graph.places.push_back(span.start);
    graph.longest_link = std::max(graph.longest_link, span.length_m);
  }
  return graph;
}

}  // namespace

Roads Roads::towards(const Geodetic& destination, std::optional<Spot>& start) const {
  const Spot one = nearest(destination, std::nullopt);
  if (one.miss_m > 500e3)
    throw std::invalid_argument("is over 500 km from any way; are its latitude and longitude swapped?");
  const Spot other = nearest(destination, course_deg(axes_at(destination).inward(spans_[one.span].tangent)) + 180);

  // Each direction ends in a copy of its span that is cut short, and has no way on.
  Roads roads = *this;
  navigation::Graph graph = graph_of(spans_);
  navigation::Joins goal;
  for (const Spot& end : {one, other}) {
    const auto last = static_cast<int>(roads.spans_.size());
    Span& cut = roads.spans_.emplace_back(spans_[end.span]);
    if (cut.length_m > 0)
      cut.end_room_m = std::lerp(cut.start_room_m, cut.end_room_m, static_cast<float>(end.along_m / cut.length_m));
    cut.length_m = end.along_m;
    cut.nexts = 0;
    graph.places.push_back(cut.start);
    for (const navigation::Graph::Edge& edge : std::vector(graph.edges)) {
      if (edge.to == end.span) graph.edges.push_back({edge.from, last, edge.length});
    }
    goal.add(last, end.along_m);
    if (start && start->span == end.span && start->along_m <= end.along_m) start->span = last;
  }
  goal.close();

  const std::vector<int> onward = navigation::Searcher(Backend::cpu, graph).tree(goal);
  for (std::size_t i = 0; i < spans_.size(); ++i) {
    roads.spans_[i].first_next = onward[i];
    roads.spans_[i].nexts = onward[i] < 0 ? 0 : 1;
  }
  double total_m = 0;
  for (std::size_t i = 0; i < starts_m_.size(); ++i)
    roads.starts_m_[i] = total_m += onward[i] < 0 ? 0 : starts_m_[i] - (i > 0 ? starts_m_[i - 1] : 0);
  if (start ? start->span < std::ssize(spans_) && onward[start->span] < 0 : total_m == 0)
    throw std::invalid_argument(
        "cannot be reached from the start; one of them may be nearest to a way that leads nowhere");
  return roads;
}

}  // namespace wakeline::motion
