# A program that -ffast-math breaks in a way that the guard cannot see.
CC = binade cc clang
CFLAGS = -O2 -ffast-math

stats: main.o stats.o
	$(CC) -o $@ main.o stats.o -lm

check: stats
	./stats

clean:
	rm -f stats *.o
