/* The network and the callers, for a model that defines request, receive and release.
 *
 * Spin's weak fairness is for each of its processes. So each link is one, which makes every message
 * arrive, and so is each caller, which makes every holder leave. An idle caller may always do
 * nothing, since nobody has to ask. */

inline take_own_messages(me) {
    do
    :: links[me * N + me] ? note -> receive(me, me, note)
    :: empty(links[me * N + me]) -> break
    od;
    note = 0
}

proctype link(byte from, to) {
    mtype note;
    do
    :: atomic { links[from * N + to] ? note -> receive(to, from, note); take_own_messages(to) }
    od
}

proctype caller(byte id) {
    mtype note;
    bool is_done;
    do
    :: atomic { phase[id] == IDLE && !is_done -> phase[id] = WAITING; request(id); take_own_messages(id) }
    :: atomic {
        phase[id] == INSIDE -> phase[id] = IDLE;
#ifdef ONE_ENTRY
        is_done = true;
#endif
        release(id); take_own_messages(id)
       }
    :: atomic { phase[id] == IDLE -> skip }
    od
}

init {
    byte a, b;
    atomic {
        for (a : 0 .. N - 1) {
            run caller(a);
            for (b : 0 .. N - 1) {
                if
                :: a != b && HAS_LINK(a, b) -> run link(a, b)
                :: else
                fi
            }
        }
    }
}

/* With one entry each, a wait that never ends is one in which, in the end, nobody enters. */
ltl no_livelock { [] <> (phase[0] != WAITING && phase[1] != WAITING && phase[N - 1] != WAITING) }
ltl no_starvation { ([] <> (phase[0] != WAITING)) && ([] <> (phase[1] != WAITING)) && ([] <> (phase[N - 1] != WAITING)) }
