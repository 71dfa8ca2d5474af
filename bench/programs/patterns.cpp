// Regular expressions, streams and variants: long names, and many call paths. The argument is the size.
#include <cstdlib>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
#include <variant>

using Field = std::variant<long, std::string>;

static Field parse(const std::string &text)
{
	static const std::regex number("-?[0-9]+");
	return std::regex_match(text, number) ? Field(std::stol(text)) : Field(text);
}

int main(int argc, char **argv)
{
	const std::regex pair(R"((\w+)=("[^"]*"|[^ ]+))");
	std::map<std::string, std::vector<Field>> columns;
	for (int i = argc > 1 ? std::atoi(argv[1]) : 100; i--;) {
		std::ostringstream line;
		line << "id=" << i << " user=u" << i * i % 97 << " note=\"" << std::string(i % 13, 'x')
		     << '"';
		const std::string text = line.str();
		for (std::sregex_iterator each(text.begin(), text.end(), pair), end; each != end; ++each)
			columns[(*each)[1]].push_back(parse((*each)[2]));
	}
	for (auto &[name, fields] : columns)
		std::visit([](const auto &least) { std::cout << least << '\n'; },
			   *std::min_element(fields.begin(), fields.end()));
}
