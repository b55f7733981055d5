//! Ferro's own gRPC services and their authentication.
