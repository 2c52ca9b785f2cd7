// The manual's string, replayed as a graph, against the same steps on the host.
#include "plucked_string.hpp"

#include <vector>

#include "support/checks.hpp"

BOOST_AUTO_TEST_CASE(each_block_is_one_launch_and_matches_the_host) {
    plucked_string string;
    const kiln::graph play = kiln::record([&] { string.play_block(); });
    std::vector<float> now(plucked_string::nodes);
    std::vector<float> other = now;
    for (const float tension : {0.99F, 0.5F, 0.7F}) {
        std::vector<float> force(plucked_string::block);
        force[3] = tension;
        std::vector<float> heard;
        for (const float push : force) {
            for (std::size_t x = 1; x + 1 < now.size(); ++x) {
                other[x] = now[x] + string.sustain.value() * (now[x] - other[x]) +
                           tension * (now[x + 1] - 2 * now[x] + now[x - 1]);
            }
            other[plucked_string::finger] += push;
            heard.push_back(other[plucked_string::pickup]);
            now.swap(other);
        }
        string.input["..."] = kiln::asarray(force);
        string.tension = tension;
        const kiln::compile_counter counter;
        play.run();
        BOOST_TEST(counter.launches() == 1U);
        BOOST_TEST(heard.back() != 0);
        BOOST_TEST(kiln_test::holds(string.output, heard));
    }
}
