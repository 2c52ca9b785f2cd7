// Makes OpenCL calls fail on request, and counts the references to every OpenCL object. It stands
// in for the driver in any program that links it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln_test::failing {

/// A retain or a release takes effect whatever it reports, as nobody could make up for it.
enum class fault : std::uint8_t {
    refusal,  ///< One call does nothing, and reports `CL_INVALID_OPERATION`.
    shortage, ///< The same with `CL_OUT_OF_HOST_MEMORY`.
    famine,   ///< That call and all later ones report `CL_OUT_OF_HOST_MEMORY`.
    /// A command is enqueued and then fails, as do all later ones. Their events say so, and so does
    /// each wait.
    crash,
    /// A command is enqueued and then fails, and only its own event says so.
    slip,
};

/// Says by its name whether a function's calls may fail. Null lets all.
using filter = bool (*)(std::string_view function);

/// Makes the `n`-th call from now fail, counting from 1. For the last two faults, only commands
/// count.
void fail_call(int n, fault kind, filter only = nullptr);

/// Makes the driver work again. Returns the function that failed first, or nothing if none did.
std::string heal();

/// Every function that has failed in this process.
std::set<std::string> functions_failed();

/// By kind of object: what was created or retained, less what was released. Mappings count too.
std::map<std::string, int> references();

/// Releases of objects that had no references, and failed events in the wait list of a command
/// after `heal`, since the last call.
std::vector<std::string> take_misuses();

/// Whether a transfer that does not block has been enqueued since `fail_call`, and since the last
/// `clFinish` of its queue.
bool may_be_using_host_memory();

/// Makes every device seem to be part of another, and so an object that must be retained.
void pose_as_sub_device(bool is_posing);

} // namespace kiln_test::failing
