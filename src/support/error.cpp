#include <kiln/error.hpp>

#include <utility>

namespace kiln {

build_error::build_error(const std::string& message, std::string source, std::string log)
    : error{message}, source_{std::make_shared<const std::string>(std::move(source))},
      log_{std::make_shared<const std::string>(std::move(log))} {}

} // namespace kiln
