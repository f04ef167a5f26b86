#include <stdio.h>

int total = 5;

void add(int amount) { total += amount; }

int main(void) {
    add(2);
    printf("total %d\n", total);
    return 3;
}
