// Passes by exiting with status 0. With an argument, it exits from the middle of `main`.
#include <cstdlib>

#include "queued_work.hpp"

int main(int argument_count, char** /*arguments*/) {
    leave_work_queued();
    if (argument_count > 1) {
        std::exit(0); // NOLINT(concurrency-mt-unsafe): that is what is tested.
    }
}
