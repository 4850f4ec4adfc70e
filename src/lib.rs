//! Distributed mutual exclusion.
