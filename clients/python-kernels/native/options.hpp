#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <vector>

namespace wakeline::python {

/// Reads keyword arguments into fields, which keep their defaults if an argument is absent or None.
/// A wrong one raises TypeError or ValueError, with its name and what was expected.
class Options {
 public:
  explicit Options(nanobind::dict given) : given_(std::move(given)) {}

  void read(int& field, const char* name, double min, double max);
  void read(float& field, const char* name, double min, double max);
  void read(double& field, const char* name, double min, double max);
  void read(std::optional<double>& field, const char* name, double min, double max);
  void read(std::vector<double>& field, const char* name, double min, double max);

  /// Returns the index of the choice.
  std::size_t read(std::string& field, const char* name, const std::vector<std::string>& choices);

  /// Reads an argument that has no default.
  double require(const char* name, double min, double max);

  /// Refuses any argument that has not been read.
  void refuse_others() const;

 private:
  nanobind::object find(const char* name);

  nanobind::dict given_;
  std::vector<std::string> known_;
};

}  // namespace wakeline::python
