// csv_statistics TABLE.csv SUMMARY.csv: a row of statistics for each column of a table.
#include <iostream>

#include <kiln/kiln.hpp>

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: csv_statistics TABLE.csv SUMMARY.csv\n";
        return 2;
    }
    const kiln::array<double> table = kiln::loadtxt(argv[1], {.ndmin = 2});
    const kiln::array<double> summary =
        kiln::column_stack({kiln::nanmean(table, 0), kiln::nanstd(table, 0), kiln::nanmin(table, 0),
                            kiln::nanmax(table, 0)});
    kiln::savetxt(argv[2], summary,
                  {.fmt = "%.10g", .delimiter = ',', .header = "mean,std,min,max", .comments = ""});
    std::cout << table.shape()[0] << " rows of " << table.shape()[1] << " columns\n";
} catch (const kiln::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
