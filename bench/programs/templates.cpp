// Containers, algorithms and lambdas: deep stacks of small template functions. The argument is the size.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

template <typename Map> static std::size_t tally(const std::vector<std::string> &words)
{
	Map counts;
	for (const auto &word : words)
		counts[word]++;
	return std::count_if(counts.begin(), counts.end(),
			     [](const auto &entry) { return entry.second > 1; });
}

int main(int argc, char **argv)
{
	std::vector<unsigned> numbers(argc > 1 ? std::atoi(argv[1]) : 20000);
	std::iota(numbers.begin(), numbers.end(), 0);
	std::function<std::string(unsigned)> spell = [&](unsigned n) {
		return std::to_string(n * n % numbers.size());
	};
	std::vector<std::string> words;
	std::transform(numbers.begin(), numbers.end(), std::back_inserter(words), spell);
	std::size_t repeated =
		tally<std::map<std::string, int>>(words) + tally<std::unordered_map<std::string, int>>(words);
	std::sort(words.begin(), words.end());
	std::printf("%zu %s\n", repeated, words.back().c_str());
}
