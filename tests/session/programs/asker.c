#include <lanewise.h>
#include <stdio.h>

int main(void) {
    int number;
    if (lw_init()) return 1;
    puts("How many?");
    if (scanf("%d", &number) != 1) return 2;
    printf("Twice that is %d\n", 2 * number);
    return 0;
}
