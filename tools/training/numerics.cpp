// C++ whose abstractions must melt away, for the training run: expression templates, ranges and a regular expression.
#include <algorithm>
#include <array>
#include <complex>
#include <map>
#include <queue>
#include <random>
#include <ranges>
#include <regex>
#include <span>
#include <tuple>
#include <valarray>

template <typename T> T relax(std::valarray<T> &field, const std::valarray<T> &source, int steps)
{
    for (int step = 0; step < steps; step++)
        field = (field.shift(1) + field.shift(-1) - source * T(0.01)) * T(0.5);
    return std::sqrt((field * field).sum()) + std::abs(field - source).max();
}

template float relax(std::valarray<float> &, const std::valarray<float> &, int);
template double relax(std::valarray<double> &, const std::valarray<double> &, int);

std::array<std::complex<double>, 8> spectrum(std::span<const double> samples)
{
    std::array<std::complex<double>, 8> bins{};
    for (size_t bin : std::views::iota(size_t{0}, bins.size()))
        for (size_t i = 0; i < samples.size(); i++)
            bins[bin] += std::polar(samples[i], -6.283 * double(bin * i) / double(samples.size()));
    return bins;
}

long sum_of_odd_squares(std::vector<int> &numbers, unsigned seed)
{
    std::mt19937 random(seed);
    std::ranges::shuffle(numbers, random);
    std::ranges::sort(numbers, std::greater{}, [](int number) { return number % 1000; });
    long sum = 0;
    for (long square : numbers | std::views::filter([](int number) { return number & 1; }) |
                           std::views::transform([](long number) { return number * number; }) | std::views::take(100))
        sum += square;
    return sum;
}

std::map<std::string, int> distances(const std::string &roads, const std::string &start)
{
    static const std::regex road(R"((\w+)-(\w+):(\d+))");
    std::multimap<std::string, std::pair<std::string, int>> edges;
    for (std::sregex_iterator match(roads.begin(), roads.end(), road), end; match != end; ++match)
        edges.insert({(*match)[1], {(*match)[2], std::stoi((*match)[3])}});

    std::map<std::string, int> found;
    std::priority_queue<std::tuple<int, std::string>> frontier;
    for (frontier.emplace(0, start); !frontier.empty();) {
        auto [nearness, town] = frontier.top();
        frontier.pop();
        if (found.try_emplace(town, -nearness).second)
            for (auto [edge, end] = edges.equal_range(town); edge != end; ++edge)
                frontier.emplace(nearness - edge->second.second, edge->second.first);
    }
    return found;
}
