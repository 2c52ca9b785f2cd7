// Index literals that are too long to carry their entries.
#include <kiln/detail/subscript.hpp>

#include <stdexcept>

namespace kiln::detail {

void invalid_index_literal(const char* reason) { throw std::logic_error{reason}; }

index_parser parse_index(std::string_view valid_text) { return index_parser{valid_text}; }

} // namespace kiln::detail
