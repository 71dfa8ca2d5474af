#include <pthread.h>

int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int is_odd(int n);

int is_even(int n)
{
	return n == 0 || is_odd(n - 1);
}

int is_odd(int n)
{
	return n != 0 && is_even(n - 1);
}

void *work(void *argument)
{
	fibonacci(9);
	is_even(7);
	return argument;
}

int main(void)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	fibonacci(5);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
