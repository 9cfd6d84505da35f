#pragma once

// Seconds since an arbitrary moment; never steps back.
double clock_seconds(void);
