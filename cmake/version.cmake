# Sets `kiln_version` from the header that states it.
set(version_header ${CMAKE_CURRENT_LIST_DIR}/../include/kiln/version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} kiln_version REGEX "^#define KILN_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM kiln_version REPLACE ".* " "")
list(JOIN kiln_version . kiln_version)
