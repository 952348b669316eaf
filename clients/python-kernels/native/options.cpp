#include "clients/python-kernels/native/options.hpp"

#include <algorithm>
#include <cmath>

namespace wakeline::python {
namespace {

namespace nb = nanobind;

std::string listed(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "'" : ", '") + word + "'";
  return list;
}

double number_in(nb::handle value, const char* name, double min, double max, bool is_whole = false) {
  const auto fault = [&] {
    return nb::str("{} must be a {}number from {:.10g} to {:.10g}, and is {!r}")
        .format(name, is_whole ? "whole " : "", min, max, value);
  };
  double number = 0;
  if (PyComplex_Check(value.ptr()) || !nb::try_cast(value, number)) throw nb::type_error(fault().c_str());
  if (!(number >= min && number <= max) || (is_whole && number != std::floor(number)))
    throw nb::value_error(fault().c_str());
  return number;
}

}  // namespace

nb::object Options::find(const char* name) {
  known_.emplace_back(name);
  return given_.get(name, nb::none());
}

void Options::read(int& field, const char* name, double min, double max) {
  if (const nb::object value = find(name); !value.is_none())
    field = static_cast<int>(number_in(value, name, min, max, true));
}

void Options::read(float& field, const char* name, double min, double max) {
  if (const nb::object value = find(name); !value.is_none())
    field = static_cast<float>(number_in(value, name, min, max));
}

void Options::read(double& field, const char* name, double min, double max) {
  if (const nb::object value = find(name); !value.is_none()) field = number_in(value, name, min, max);
}

void Options::read(std::optional<double>& field, const char* name, double min, double max) {
  if (const nb::object value = find(name); !value.is_none()) field = number_in(value, name, min, max);
}

void Options::read(std::vector<double>& field, const char* name, double min, double max) {
  const nb::object values = find(name);
  if (values.is_none()) return;
  if (!nb::hasattr(values, "__len__"))
    throw nb::type_error(nb::str("{} must be a sequence of numbers, and is {!r}").format(name, values).c_str());
  for (const nb::handle value : values) field.push_back(number_in(value, name, min, max));
}

std::size_t Options::read(std::string& field, const char* name, const std::vector<std::string>& choices) {
  const nb::object value = find(name);
  if (!value.is_none()) field = nb::str(value).c_str();
  const auto choice = std::ranges::find(choices, field);
  if (choice == choices.end()) {
    throw nb::value_error(
        nb::str("{} must be one of {}, and is {!r}").format(name, listed(choices).c_str(), value).c_str());
  }
  return choice - choices.begin();
}

double Options::require(const char* name, double min, double max) { return number_in(find(name), name, min, max); }

void Options::refuse_others() const {
  for (const auto [name, value] : given_) {
    if (std::ranges::count(known_, nb::str(name).c_str()) == 0) {
      throw nb::type_error(
          nb::str("there is no option {!r}; the options are {}").format(name, listed(known_).c_str()).c_str());
    }
  }
}

}  // namespace wakeline::python
