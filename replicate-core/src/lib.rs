//! What game code is written against.
