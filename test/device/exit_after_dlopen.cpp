// Passes by exiting with status 0, after it has called a library that leaves kiln's work queued.
// The second argument is `main`; `thread`, to load it on a thread that ends; or `close`.
#include <iostream>
#include <string_view>
#include <thread>

#include <dlfcn.h>

int main(int argument_count, char** arguments) {
    if (argument_count != 3) {
        return 2;
    }
    const std::string_view way = arguments[2];
    void* library = nullptr;
    const auto load = [&] { library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL); };
    if (way == "thread") {
        std::thread{load}.join();
    } else {
        load();
    }
    void* const function = library != nullptr ? dlsym(library, "leave_work_queued") : nullptr;
    if (function == nullptr) {
        std::cerr << "cannot load leave_work_queued from " << arguments[1] << '\n';
        return 1;
    }
    reinterpret_cast<void (*)()>(function)();
    return way == "close" ? dlclose(library) : 0;
}
