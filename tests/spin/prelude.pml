#define IDLE 0
#define WAITING 1
#define INSIDE 2

byte phase[N];
chan links[N * N] = [4] of { mtype };
