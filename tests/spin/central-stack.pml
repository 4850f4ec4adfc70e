/* A new request goes straight behind the holder. */
#define STACK
#include "central.pml"
