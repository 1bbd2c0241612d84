// What a kernel is told about its layer. Only `emit` turns these values into C.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace snugc {

struct Field;
using Fields = std::vector<Field>;

struct Parameter {
  using Symbol = std::string;  // the name of a function, a table or an enumerator
  using List = std::vector<Parameter>;

  // These are defined once Field is complete.
  Parameter(std::integral auto number);
  Parameter(float number);
  Parameter(Symbol name);
  Parameter(const char* name);
  Parameter(List items);
  Parameter(Fields members);

  std::variant<int64_t, float, Symbol, List, Fields> value;
  // Retraining may change it, or any number within it.
  bool is_learned = false;
  // If set, the value is a struct of this C type, or a list of them, and the field points to it.
  std::string pointee;

  bool operator==(const Parameter& other) const;
};

struct Field {
  std::string name;
  Parameter value;

  bool operator==(const Field&) const = default;
};

inline bool Parameter::operator==(const Parameter& other) const = default;

Parameter::Parameter(std::integral auto number) : value(static_cast<int64_t>(number)) {}
inline Parameter::Parameter(float number) : value(number) {}
inline Parameter::Parameter(Symbol name) : value(std::move(name)) {}
inline Parameter::Parameter(const char* name) : value(Symbol(name)) {}
inline Parameter::Parameter(List items) : value(std::move(items)) {}
inline Parameter::Parameter(Fields members) : value(std::move(members)) {}

inline Parameter learned(Parameter parameter) {
  parameter.is_learned = true;
  return parameter;
}

inline Parameter pointer_to(std::string type, Parameter object) {
  object.pointee = std::move(type);
  return object;
}

template <std::integral Number>
Parameter::List list_of(const std::vector<Number>& numbers) {
  return {numbers.begin(), numbers.end()};
}

}  // namespace snugc
