/* A client borrows stores 0 and 1, in its own order, and starts again if it is refused. */
#include "prelude.pml"
#define HAS_LINK(a, b) true
#define FIRST(p) (p == 2 -> 0 : 1)

mtype = { BORROW, LEND, REFUSE, RETURN };
bool is_lent[N], has_first[N], wants_itself[N];

inline request(me) { links[me * N + FIRST(me)] ! BORROW }

inline release(me) {
    links[me * N] ! RETURN;
    links[me * N + 1] ! RETURN;
    has_first[me] = false
}

inline receive(me, sender, kind) {
    if
    :: kind == BORROW && is_lent[me] -> links[me * N + sender] ! REFUSE
    :: kind == BORROW && !is_lent[me] -> is_lent[me] = true; links[me * N + sender] ! LEND
    :: kind == RETURN && wants_itself[me] -> is_lent[me] = false; wants_itself[me] = false; request(me)
    :: kind == RETURN && !wants_itself[me] -> is_lent[me] = false
    :: kind == LEND && has_first[me] -> phase[me] = INSIDE
    :: kind == LEND && !has_first[me] -> has_first[me] = true; links[me * N + 1 - FIRST(me)] ! BORROW
    :: kind == REFUSE && has_first[me] ->
        has_first[me] = false; links[me * N + FIRST(me)] ! RETURN; request(me)
    :: kind == REFUSE && !has_first[me] && sender == me -> wants_itself[me] = true
    :: kind == REFUSE && !has_first[me] && sender != me -> request(me)
    fi
}

#include "system.pml"
