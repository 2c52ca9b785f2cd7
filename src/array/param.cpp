// A param is a scalar node whose value can be set. Each use of it is a node that points there.
#include "array/param.hpp"

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "array/node.hpp"
#include "array/replacement.hpp"
#include "support/text.hpp"

namespace kiln::detail {

node_ptr make_param(const scalar& value) {
    if (is_recording) {
        fail<value_error>("record: a param that is made or copied during a recording would never "
                          "change; make it beforehand, and pass it by reference");
    }
    return make_source(value);
}

node_ptr make_source(const scalar& value) {
    node_ptr made = make_scalar("param", value, value.type);
    made->data.token = new_token();
    return made;
}

const scalar& value_of_param(const node& source) noexcept { return source.given; }

void set_param(node& source, const scalar& value) noexcept {
    note_param_was_set();
    source.given = value;
}

void check_param_as_bound() {
    if (is_recording) {
        fail<value_error>("record: a param cannot be the bound of a slice, since a replay cannot "
                          "change a shape; index with arange(n) + param instead");
    }
}

} // namespace kiln::detail
