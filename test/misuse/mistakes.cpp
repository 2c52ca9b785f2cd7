// The setting for a statement that must not compile. The build compiles it without one.
#include <iostream>
#include <string>

#include <kiln/kiln.hpp>

void make_mistake([[maybe_unused]] kiln::array<float>& a, [[maybe_unused]] kiln::array<int>& counts,
                  [[maybe_unused]] kiln::view<float>& row,
                  [[maybe_unused]] kiln::view<float>& other,
                  [[maybe_unused]] const std::string& text) {
#ifdef MISTAKE
    MISTAKE;
#endif
}
