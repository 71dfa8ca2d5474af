#include <map>
#include <string>
#include <vector>

int area(double side)
{
	return side * side;
}

int area(int side)
{
	return area(side + 0.5);
}

int main()
{
	std::map<std::string, std::vector<int>> areas;
	for (int i = 0; i < 20; i++)
		areas[std::to_string(i % 7)].push_back(area(i));
	return areas.size() != 7;
}
