//! Language models behind an inference server.
