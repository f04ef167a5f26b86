#pragma once

// Adds `count` numbers in the device's memory to `*total`, which is there too.
void sum(const int *values, int count, int *total);
