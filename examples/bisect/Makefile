# A program whose test depends on the order of a sum.
CC = binade cc clang
CFLAGS = -O2 -ffast-math

stats: main.o stats.o
	$(CC) -o $@ main.o stats.o -lm

check: stats
	./stats

clean:
	rm -f stats *.o
