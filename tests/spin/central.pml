/* Process 0 grants the lock from a queue, whose head is the holder. */
#include "prelude.pml"
#define HAS_LINK(a, b) (a == 0 || b == 0)

mtype = { REQUEST, GRANT, RELEASE };
byte queue[N + 1], length;
hidden byte place;

inline request(me) { links[me * N] ! REQUEST }

inline release(me) { links[me * N] ! RELEASE }

inline receive(me, sender, kind) {
    if
    :: kind == GRANT -> phase[me] = INSIDE
    :: kind == REQUEST ->
        place = length;
#ifdef STACK
        do
        :: place > 1 -> queue[place] = queue[place - 1]; place--
        :: else -> break
        od;
#endif
        queue[place] = sender;
        length++;
        if
        :: length == 1 -> links[sender] ! GRANT
        :: else
        fi
    :: kind == RELEASE ->
        for (place : 0 .. N - 1) { queue[place] = queue[place + 1] }
        length--;
        if
        :: length > 0 -> links[queue[0]] ! GRANT
        :: else
        fi
    fi
}

#include "system.pml"
