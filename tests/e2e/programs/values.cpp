#include <memory>
#include <string>
#include <string_view>

#define KEEP __attribute__((noinline))

volatile int sink;

struct Plain {
	int a;
	Plain(int value) : a(value) {}
	Plain(const Plain &) = default;
};

struct Owner {
	int a;
	~Owner() { sink = a; }
};

struct Derived : Plain {
	Owner owner;
};

struct Empty {};

enum class Mode : char { Off, On };

namespace api {

KEEP std::string strings(std::string a, const std::string &b, std::string_view c, const std::string_view &d)
{
	sink = c.size() + d.size();
	return a + b;
}

KEEP Owner classes(Plain plain, Owner owner, Empty, Derived derived, std::unique_ptr<int> unique, Mode mode)
{
	return Owner{ plain.a + owner.a + derived.a + !unique + int(mode) };
}

template <typename... Types> KEEP int pack(Types... values)
{
	sink = 0;
	return (values + ...);
}

struct Counter {
	int total;
	KEEP explicit Counter(int start) : total(start) { sink = 0; }
	KEEP virtual ~Counter() { sink = total; }
};

} // namespace api

int main()
{
	api::strings("ab", "a string too long for the object", std::string_view("view!", 4), "ref");
	api::classes(1, Owner{ 2 }, Empty{}, Derived{ 3, { 4 } }, nullptr, Mode::On);
	api::pack(1, 2L, short(3));
	api::Counter counter(5);
}
