#include <unistd.h>

int level;

int leaf(int n)
{
	return n + 1;
}

int mid(int n)
{
	level = n * 10;
	return leaf(n) + leaf(n);
}

void nap(void)
{
	usleep(2000);
}

int top(int n)
{
	int result = mid(n);
	nap();
	return result;
}

int main(void)
{
	top(1);
	mid(2);
	return 0;
}
