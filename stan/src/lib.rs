//! Compiles Stan programs to log-density graphs.
