#define TINYOBJLOADER_IMPLEMENTATION
#define TINYOBJLOADER_USE_DOUBLE
#include <tiny_obj_loader.h>

#include "common/text/error.hpp"
#include "common/text/read_text.hpp"
#include "common/text/words.hpp"
#include "services/navigation/world_files.hpp"

namespace wakeline {

std::vector<navigation::Triangle> read_obj(const std::string& path) {
  const std::string text = read_text(path, 2048);
  // The library takes what it cannot read for a zero.
  for (const std::string_view line : split(text, "\r\n")) {
    if (!trimmed(line).starts_with("v ") && !trimmed(line).starts_with("v\t")) continue;
    const std::vector<std::string_view> words = split(line.substr(0, line.find('#')), " \t");
    const auto is_number = [](std::string_view word) { return std::abs(parse_number(word).value_or(NAN)) < 1e9; };
    if (words.size() < 4 || !std::all_of(&words[1], &words[3] + 1, is_number))
      throw InputError("{}: the vertex '{}' needs three numbers, with decimal points", path, excerpt(line));
  }
  tinyobj::ObjReader reader;
  if (!reader.ParseFromString(text, ""))
    throw InputError("{}: is not a valid OBJ file: {}", path, excerpt(trimmed(reader.Error())));
  const std::vector<double>& parts = reader.GetAttrib().vertices;
  const auto refuse_index = [&] { throw InputError("{}: a face names a vertex that it does not have", path); };
  if (reader.Warning().find("Vertex indices out of bounds") != std::string::npos) refuse_index();
  std::vector<navigation::Triangle> triangles;
  for (const tinyobj::shape_t& shape : reader.GetShapes()) {
    for (std::size_t i = 0; i < shape.mesh.indices.size(); ++i) {
      const std::size_t vertex = shape.mesh.indices[i].vertex_index;
      if (vertex >= parts.size() / 3) refuse_index();
      if (i % 3 == 0) triangles.emplace_back();
      triangles.back()[i % 3] = {parts[3 * vertex], parts[3 * vertex + 2], parts[3 * vertex + 1]};
    }
  }
  if (triangles.empty()) throw InputError("{}: has no faces", path);
  return triangles;
}

}  // namespace wakeline
