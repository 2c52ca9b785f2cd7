// A param is a scalar node whose value can be set. Each use of it is a node that points there.
#include <kiln/param.hpp>

#include "front/node.hpp"

namespace kiln::detail {

node_ptr make_param(const scalar& value) {
    node_ptr made = make_scalar("param", value, value.type);
    made->data.token = new_token();
    return made;
}

const scalar& value_of_param(const node& source) noexcept { return source.given; }

void set_param(node& source, const scalar& value) noexcept { source.given = value; }

} // namespace kiln::detail
