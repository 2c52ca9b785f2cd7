// One expression, for timing the C++ compiler. with_kiln.cpp is its twin.
#include <Eigen/Core>

int main() {
    const Eigen::ArrayXf a = Eigen::ArrayXf::Ones(1000);
    const Eigen::ArrayXf b = Eigen::ArrayXf::Constant(1000, 2);
    const Eigen::ArrayXf c = a * 0.5F + b;
    return c[0] == 2.5F ? 0 : 1;
}
